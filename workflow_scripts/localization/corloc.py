from boxless.localization.evaluation import corloc, corloc_resamples
from boxless.localization.tables import CHOSEN_BOXES, TRUE_BOXES
from boxless.metrics.recall import over_seeds
from boxless.storage.csv_files import write_csv
from boxless.tables import RESAMPLES
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    truth = TRUE_BOXES.read(job.input.truth)
    runs = list(map(CHOSEN_BOXES.read, job.input.boxes))
    write_csv(over_seeds([corloc(boxes, truth) for boxes in runs], ["corloc"]), job.output.table)
    resamples = RESAMPLES.concat(corloc_resamples(boxes, truth) for boxes in runs)
    RESAMPLES.write(resamples, job.output.resamples)
