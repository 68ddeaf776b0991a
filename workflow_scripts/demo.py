from boxless.reports.summary import closing_words
from boxless.workflow.job import running

with running(snakemake) as job:
    print(closing_words(job.input.summary))
