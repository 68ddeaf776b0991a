from boxless.dag.job import running
from boxless.detection.cache import read_pairs
from boxless.labels.partition import partition_by_evidence
from boxless.labels.supervised import partition_by_truth
from boxless.settings.matchers import Thresholds
from boxless.tables import DECISIONS, EVIDENCE, PARTITION, TRUTH, WEAK_LABELS, on_frames
from boxless.vocabulary import Vocabulary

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
