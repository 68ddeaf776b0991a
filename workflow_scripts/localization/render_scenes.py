from boxless.data.demo.pictures import render_source, render_target
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    render = render_source if job.settings["masks"] else render_target
    render(job.output.root, job.settings["counts"], job.settings["seed"])
