from boxless.dag.job import running
from boxless.tables import EXCLUSIONS, write_csv

with running(snakemake) as job:
    rows = EXCLUSIONS.read([job.input.annotations, *job.input.frames])
    write_csv(rows.astype({"frame": "Int64"}), job.output.table)
