from boxless.data.media.extraction import on_disk
from boxless.data.vocabulary import Vocabulary
from boxless.scene_graphs.matching.attention_table import ATTENTION
from boxless.scene_graphs.matching.candidates import gather_evidence
from boxless.storage.tables import EVIDENCE, PICTURES, WEAK_LABELS, on_frames
from boxless.vision.cache import read_pairs
from boxless.vision.matcher import Matcher
from boxless.workflow.job import running

with running(snakemake) as job:
    matcher, labels = Matcher.of(job.settings), WEAK_LABELS.read(job.input.weak_labels)
    evidence, attention = gather_evidence(
        labels,
        read_pairs(job.input.proposals, on=labels),
        on_disk(on_frames(PICTURES.read(job.input.pictures), labels)),
        Vocabulary.read(job.input.vocabulary),
        matcher,
        lambda: job.device,
        job.progress,
        job.files(matcher.inputs),
    )
    EVIDENCE.write(evidence, job.output.evidence)
    ATTENTION.write(attention, job.output.attention)
