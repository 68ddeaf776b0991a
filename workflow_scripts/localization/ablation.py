from boxless.localization.evaluation import ablation
from boxless.localization.tables import CHOSEN_BOXES, TRUE_BOXES
from boxless.storage.csv_files import write_csv
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    chosen = {path.parent.name: CHOSEN_BOXES.read(path) for path in job.input.boxes}
    write_csv(ablation(chosen, job.settings, TRUE_BOXES.read(job.input.truth)), job.output.table)
