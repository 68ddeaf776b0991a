from boxless.dag.job import running
from boxless.reports.page.writing import write_report

with running(snakemake) as job:
    write_report(job.wildcards.dataset, vars(job.input), job.settings, job.output.page)
