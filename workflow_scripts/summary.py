from boxless.reports.results import read_results
from boxless.reports.summary import read_result_csv, summary
from boxless.storage.csv_files import write_csv
from boxless.workflow.job import running
from boxless.workflow.scoring import outside_result

with running(snakemake) as job:
    results = read_results(job.settings["experiments"], job.input.recall, job.input.quality)
    results += [outside_result(csv.parent.name, read_result_csv(csv)) for csv in job.input.outside]
    write_csv(summary(results), job.output.table)
