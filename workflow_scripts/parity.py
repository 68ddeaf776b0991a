from boxless.dag.job import running
from boxless.detection.cache import read_detections
from boxless.reports.parity import parity
from boxless.reports.summary import read_result_csv
from boxless.tables import FRAMES, write_csv

with running(snakemake) as job:
    detections, frames = read_detections(job.input.proposals), FRAMES.read(job.input.frames)
    write_csv(parity(detections, frames, read_result_csv(job.input.quality)), job.output.table)
