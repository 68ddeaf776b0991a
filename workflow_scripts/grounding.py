from boxless.detection.cache import read_pairs
from boxless.grounding.attention_table import ATTENTION
from boxless.grounding.candidates import require_labels
from boxless.grounding.evidence import gather_evidence, labelled_frames
from boxless.grounding.matcher import Matcher
from boxless.tables import EVIDENCE, PICTURES, WEAK_LABELS
from boxless.vocabulary import Vocabulary
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    matcher, labels = Matcher.of(job.settings), WEAK_LABELS.read(job.input.weak_labels)
    require_labels(labels)
    if not matcher.opens_pictures:
        job.skip_if_kept()
    frames = labelled_frames(
        labels,
        read_pairs(job.input.proposals, on=labels),
        PICTURES.read(job.input.pictures),
        Vocabulary.read(job.input.vocabulary),
        lambda: job.device,
        job.files(matcher.inputs),
        job.input.proposals,
    )
    evidence, attention = gather_evidence(frames, matcher, job.store)
    EVIDENCE.write(evidence, job.output.evidence)
    ATTENTION.write(attention, job.output.attention)
