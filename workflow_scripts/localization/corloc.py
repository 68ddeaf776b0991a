from boxless.dag.job import running
from boxless.localization.metrics import corloc
from boxless.localization.tables import CHOSEN_BOXES, TRUE_BOXES
from boxless.metrics.seeds import over_seeds
from boxless.tables import write_csv

with running(snakemake) as job:
    truth = TRUE_BOXES.read(job.input.truth)
    runs = [corloc(CHOSEN_BOXES.read(boxes), truth) for boxes in job.input.boxes]
    write_csv(over_seeds(runs, ["corloc"]), job.output.table)
