from boxless.detection.cache import read_detections, read_pairs
from boxless.detection.frame_proposals import boxes_by_frame
from boxless.tables import PICTURES
from boxless.workflow.runtime.job import running
from boxless.workflow.runtime.proposals_job import describe

with running(snakemake) as job:
    shards, pictures = [job.input.proposals], PICTURES.read(job.input.pictures)
    describe(job, boxes_by_frame(read_detections(shards), read_pairs(shards)), pictures)
