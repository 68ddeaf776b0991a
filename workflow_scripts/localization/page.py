from boxless.dag.job import running
from boxless.reports.page.localization import write_localization_page

with running(snakemake) as job:
    write_localization_page(job.wildcards.dataset, vars(job.input), job.settings, job.output.page)
