from boxless.detection.cache import read_detections, read_pairs
from boxless.detection.shard import write_proposals
from boxless.scene_graphs.corrections.adding import added_pairs, unproposed
from boxless.scene_graphs.corrections.table import CORRECTIONS
from boxless.tables import PICTURES, WEAK_LABELS, on_frames
from boxless.vocabulary import Vocabulary
from boxless.workflow.runtime.job import running
from boxless.workflow.runtime.proposals_job import describe

with running(snakemake) as job:
    rows, labels = CORRECTIONS.read(job.input.corrections), WEAK_LABELS.read(job.input.weak_labels)
    pairs, pictures = read_pairs(job.input.proposals, on=rows), PICTURES.read(job.input.pictures)
    rows = unproposed(rows, pairs, labels, Vocabulary.read(job.input.vocabulary))
    if added := added_pairs(rows, read_detections(job.input.proposals, on=rows), pairs, pictures):
        # With these pictures alone, a detector that reads runs of frames sees no other.
        describe(job, added, on_frames(pictures, rows))
    else:
        write_proposals([], job.output.shard)
