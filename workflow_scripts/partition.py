from boxless.detection.cache import read_detections, read_pairs
from boxless.scene_graphs.audit.causes import log_lost_labels
from boxless.scene_graphs.corrections.applying import apply_corrections, warn_of_misfits
from boxless.scene_graphs.corrections.table import CORRECTIONS
from boxless.scene_graphs.labels.partition import partition_by_evidence
from boxless.scene_graphs.labels.supervised import partition_by_truth
from boxless.scene_graphs.settings import Thresholds
from boxless.tables import DECISIONS, EVIDENCE, PARTITION, TRUTH, WEAK_LABELS, on_frames
from boxless.vocabulary import Vocabulary
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    labels, words = WEAK_LABELS.read(job.input.weak_labels), Vocabulary.read(job.input.vocabulary)
    pairs = read_pairs([*job.input.proposals, *job.input.added], on=labels)
    if job.input.truth:
        partition = partition_by_truth(pairs, on_frames(TRUTH.read(job.input.truth), labels), words)
    else:
        stored = CORRECTIONS.read(job.input.corrections), EVIDENCE.read(job.input.evidence)
        evidence, applied = apply_corrections(*stored, pairs, labels, words)
        warn_of_misfits(applied)
        thresholds, abstains = Thresholds(**job.settings["ram"]), job.settings["abstains"]
        partition = partition_by_evidence(pairs, labels, evidence, thresholds, abstains=abstains)
        lost = partition.labels[partition.labels.matches == 0]
        log_lost_labels(partition.labels, read_detections(job.input.proposals, on=lost))
    PARTITION.write(partition.pairs, job.output.partition)
    DECISIONS.write(partition.labels, job.output.decisions)
