from boxless.dag.job import running
from boxless.localization.metrics import corloc
from boxless.localization.tables import CHOSEN_BOXES, TRUE_BOXES
from boxless.tables import write_csv

with running(snakemake) as job:
    chosen, truth = CHOSEN_BOXES.read(job.input.boxes), TRUE_BOXES.read(job.input.truth)
    write_csv(corloc(chosen, truth), job.output.table)
