from pydantic import TypeAdapter

from boxless.dag.job import running
from boxless.detection.cache import read_pairs
from boxless.grounding.attention_table import ATTENTION
from boxless.grounding.registry import gather_evidence
from boxless.settings.matchers import MatcherSettings
from boxless.tables import EVIDENCE, PICTURES, WEAK_LABELS, on_frames
from boxless.video.extraction import on_disk
from boxless.vocabulary import Vocabulary

with running(snakemake) as job:
    labels = WEAK_LABELS.read(job.input.weak_labels)
    evidence, attention = gather_evidence(
        labels,
        read_pairs(job.input.proposals, on=labels),
        on_disk(on_frames(PICTURES.read(job.input.pictures), labels)),
        Vocabulary.read(job.input.vocabulary),
        TypeAdapter(MatcherSettings).validate_python(job.settings),
        lambda: job.device,
        job.progress,
        vars(job.input),
    )
    EVIDENCE.write(evidence, job.output.evidence)
    ATTENTION.write(attention, job.output.attention)
