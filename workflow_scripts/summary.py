from boxless.reports.summary import ExperimentResult, read_results, summary
from boxless.storage.csv_files import read_result_csv, write_csv
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    results = read_results(job.settings["experiments"], job.input.recall, job.input.quality)
    for csv in job.input.outside:
        results.append(ExperimentResult(csv.parent.name, read_result_csv(csv)))
    write_csv(summary(results, job.input.corloc, job.input.timing), job.output.table)
