import pandas as pd

from boxless.detection.cache import read_pairs
from boxless.scene_graphs.labels.denials import with_denials
from boxless.scene_graphs.labels.propagation import labelled_training_pairs
from boxless.scene_graphs.labels.spans import frames_outside_spans, partition_with_spans
from boxless.storage.digests import digest_of
from boxless.tables import FRAMES, PARTITION, REJECTIONS, WEAK_LABELS
from boxless.vocabulary import Vocabulary
from boxless.workflow.runtime.job import running
from boxless.workflow.runtime.training_job import added_digest, save_outputs, trainer_of

with running(snakemake) as job:
    frames, labels = FRAMES.read(job.input.frames), WEAK_LABELS.read(job.input.weak_labels)
    rejections, words = REJECTIONS.read(job.input.rejections), Vocabulary.read(job.input.vocabulary)
    others = read_pairs(
        job.input.proposals, on=pd.concat([frames_outside_spans(frames), rejections])
    )
    partition = partition_with_spans(PARTITION.read(job.input.partition), others, labels, frames)
    known = pd.concat([partition, others])
    pairs = with_denials(labelled_training_pairs(partition), known, labels, rejections, words)
    # A threshold may change why a pair is matched, and not which are.
    taught = digest_of(pairs.to_json())
    sources = dict.fromkeys(["partition", "frames", "weak_labels", "rejections"], taught)
    job.skip_if_kept(**sources, added=added_digest(job))
    save_outputs(job, trainer_of(job).teacher(pairs))
