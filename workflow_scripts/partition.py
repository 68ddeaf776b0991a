from boxless.data.vocabulary import Vocabulary
from boxless.scene_graphs.labels.partition import partition_by_evidence
from boxless.scene_graphs.labels.supervised import partition_by_truth
from boxless.scene_graphs.settings import Thresholds
from boxless.storage.tables import DECISIONS, EVIDENCE, PARTITION, TRUTH, WEAK_LABELS, on_frames
from boxless.vision.cache import read_pairs
from boxless.workflow.job import running

with running(snakemake) as job:
    labels = WEAK_LABELS.read(job.input.weak_labels)
    pairs = read_pairs(job.input.proposals, on=labels)
    if job.input.truth:
        truth = on_frames(TRUTH.read(job.input.truth), labels)
        partition = partition_by_truth(pairs, truth, Vocabulary.read(job.input.vocabulary))
    else:
        evidence, thresholds = EVIDENCE.read(job.input.evidence), Thresholds(**job.settings["ram"])
        partition = partition_by_evidence(
            pairs, labels, evidence, thresholds, abstains=job.settings["abstains"]
        )
    PARTITION.write(partition.pairs, job.output.partition)
    DECISIONS.write(partition.labels, job.output.decisions)
