from pydantic import TypeAdapter

from boxless.data.media.extraction import on_disk
from boxless.data.vocabulary import Vocabulary
from boxless.scene_graphs.matching.attention_table import ATTENTION
from boxless.scene_graphs.matching.registry import gather_evidence
from boxless.scene_graphs.matching.settings import MatcherSettings
from boxless.storage.tables import EVIDENCE, PICTURES, WEAK_LABELS, on_frames
from boxless.vision.cache import read_pairs
from boxless.workflow.job import running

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
