from boxless.detection.cache import read_pairs
from boxless.scene_graphs.labels.propagation import labelled_training_pairs
from boxless.scene_graphs.labels.spans import frames_outside_spans, partition_with_spans
from boxless.storage.digests import digest_of
from boxless.tables import FRAMES, PARTITION, WEAK_LABELS
from boxless.workflow.runtime.job import running
from boxless.workflow.runtime.training_job import added_digest, save_outputs, trainer_of

with running(snakemake) as job:
    frames, labels = FRAMES.read(job.input.frames), WEAK_LABELS.read(job.input.weak_labels)
    outside = read_pairs(job.input.proposals, on=frames_outside_spans(frames))
    partition = partition_with_spans(PARTITION.read(job.input.partition), outside, labels, frames)
    # A threshold may change why a pair is matched, and not which are.
    taught = digest_of(labelled_training_pairs(partition).to_json())
    job.skip_if_kept(partition=taught, frames=taught, weak_labels=taught, added=added_digest(job))
    save_outputs(job, trainer_of(job).teacher(partition))
