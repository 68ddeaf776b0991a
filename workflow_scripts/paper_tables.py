from boxless.metrics.comparison import read_resamples
from boxless.metrics.matching import require_truth
from boxless.reports.paper import is_full_action_genome, write_paper_tables
from boxless.reports.summary import read_results
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    results = read_results(job.settings["experiments"], job.input.recall, job.input.quality)
    require_truth(results[0].recall)  # which is empty for a dataset with spans and no boxes
    write_paper_tables(
        results,
        read_resamples(job.input.resamples),
        job.output.folder,
        full_action_genome=is_full_action_genome(job.input.summary),
        dataset=job.wildcards.dataset,
    )
