from boxless.dag.job import running
from boxless.reports.results import read_results
from boxless.reports.summary import summary
from boxless.tables import write_csv

with running(snakemake) as job:
    results = read_results(job.settings["experiments"], job.input.recall, job.input.quality)
    write_csv(summary(results), job.output.table)
