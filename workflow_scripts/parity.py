from boxless.detection.cache import read_detections
from boxless.reports.parity import parity
from boxless.storage.csv_files import read_result_csv, write_csv
from boxless.tables import FRAMES, TRAINING_PAIRS
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    detections, frames = read_detections(job.input.proposals), FRAMES.read(job.input.frames)
    quality, pairs = read_result_csv(job.input.quality), TRAINING_PAIRS.read(job.input.pairs)
    write_csv(parity(detections, frames, quality, pairs), job.output.table)
