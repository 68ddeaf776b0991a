from boxless.scene_graphs.labels.propagation import labelled_training_pairs
from boxless.storage.digests import digest_of
from boxless.tables import PARTITION
from boxless.workflow.runtime.job import running
from boxless.workflow.runtime.training_job import save_outputs, trainer_of

with running(snakemake) as job:
    partition = PARTITION.read(job.input.partition)
    # A threshold may change why a pair is matched, and not which are.
    job.skip_if_kept(partition=digest_of(labelled_training_pairs(partition).to_json()))
    save_outputs(job, trainer_of(job).teacher(partition))
