from boxless.localization.evaluation import corloc
from boxless.localization.tables import CHOSEN_BOXES, TRUE_BOXES
from boxless.metrics.recall import over_seeds
from boxless.storage.csv_files import write_csv
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    truth = TRUE_BOXES.read(job.input.truth)
    runs = [corloc(CHOSEN_BOXES.read(boxes), truth) for boxes in job.input.boxes]
    write_csv(over_seeds(runs, ["corloc"]), job.output.table)
