from boxless.reports.paper import is_full_action_genome, write_paper_tables
from boxless.reports.summary import read_results
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    write_paper_tables(
        read_results(job.settings["experiments"], job.input.recall, job.input.quality),
        job.output.folder,
        full_action_genome=is_full_action_genome(job.input.summary),
        dataset=job.wildcards.dataset,
    )
