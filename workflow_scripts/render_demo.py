from boxless.data.demo.dataset import render_dataset
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    render_dataset(job.output.root, **job.settings)
