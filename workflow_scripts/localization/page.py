from boxless.reports.page.localization import write_localization_page
from boxless.workflow.job import running

with running(snakemake) as job:
    write_localization_page(job.wildcards.dataset, vars(job.input), job.settings, job.output.page)
