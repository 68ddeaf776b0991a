from boxless.detection.cache import read_detections, read_pairs
from boxless.scene_graphs.labels.denials import with_denials
from boxless.scene_graphs.labels.propagation import propagate
from boxless.scene_graphs.labels.supervised import supervised_training_pairs
from boxless.tables import (
    EXCLUSIONS,
    FRAMES,
    PARTITION,
    PICTURES,
    REJECTIONS,
    TRAINING_PAIRS,
    TRUTH,
    WEAK_LABELS,
    off_frames,
)
from boxless.vocabulary import Vocabulary
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    pairs, frames = read_pairs(job.input.proposals), FRAMES.read(job.input.frames)
    vocabulary = Vocabulary.read(job.input.vocabulary)
    labels, rejections = (
        WEAK_LABELS.read(job.input.weak_labels),
        REJECTIONS.read(job.input.rejections),
    )
    if job.input.truth:
        result = supervised_training_pairs(TRUTH.read(job.input.truth), pairs, frames, vocabulary)
    else:
        unpaired = read_detections(job.input.proposals, on=off_frames(frames, pairs))
        partition, pictures = PARTITION.read(job.input.partition), PICTURES.read(job.input.pictures)
        result = propagate(partition, pairs, unpaired, frames, vocabulary, labels, pictures)
    taught = with_denials(result.pairs, pairs, labels, rejections, vocabulary)
    TRAINING_PAIRS.write(taught, job.output.pairs)
    EXCLUSIONS.write(off_frames(result.exclusions, taught), job.output.exclusions)
