from boxless.reports.results import outside_result, read_results
from boxless.reports.summary import summary
from boxless.storage.csv_files import read_result_csv, write_csv
from boxless.workflow.job import running

with running(snakemake) as job:
    results = read_results(job.settings["experiments"], job.input.recall, job.input.quality)
    results += [outside_result(csv.parent.name, read_result_csv(csv)) for csv in job.input.outside]
    write_csv(summary(results, job.input.corloc), job.output.table)
