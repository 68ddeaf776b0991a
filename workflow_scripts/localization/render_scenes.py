from boxless.dag.job import running
from boxless.demo.pictures import render_source, render_target

with running(snakemake) as job:
    render = render_source if job.settings["masks"] else render_target
    render(job.output.root, job.settings["counts"], job.settings["seed"])
