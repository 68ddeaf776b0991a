from boxless.vision.cache import read_detections, read_pairs
from boxless.vision.frame_proposals import boxes_by_frame
from boxless.workflow.job import running
from boxless.workflow.proposals_job import describe

with running(snakemake) as job:
    shards = [job.input.proposals]
    describe(job, boxes_by_frame(read_detections(shards), read_pairs(shards)))
