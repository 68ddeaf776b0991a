from boxless.dag.job import running
from boxless.demo.closing_words import closing_words

with running(snakemake) as job:
    print(closing_words(job.input.summary))
