from boxless.dag.job import running
from boxless.localization.metrics import ablation
from boxless.localization.tables import CHOSEN_BOXES, TRUE_BOXES
from boxless.tables import write_csv

with running(snakemake) as job:
    chosen = {path.parent.name: CHOSEN_BOXES.read(path) for path in job.input.boxes}
    write_csv(ablation(chosen, TRUE_BOXES.read(job.input.truth)), job.output.table)
