from boxless.reports.page.writing import write_report
from boxless.workflow.job import running

with running(snakemake) as job:
    write_report(job.wildcards.dataset, vars(job.input), job.settings, job.output.page)
