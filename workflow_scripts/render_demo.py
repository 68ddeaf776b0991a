from boxless.dag.job import running
from boxless.demo.dataset import render_dataset

with running(snakemake) as job:
    render_dataset(job.output.root, **job.settings)
