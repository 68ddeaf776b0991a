from boxless.storage.csv_files import write_csv
from boxless.tables import EXCLUSIONS
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    rows = EXCLUSIONS.read(job.input.tables)
    write_csv(rows.astype({"frame": "Int64"}), job.output.table)
