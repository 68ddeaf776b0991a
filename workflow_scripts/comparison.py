from boxless.metrics.comparison import compare, read_resamples
from boxless.storage.csv_files import write_csv
from boxless.tables import RESAMPLES
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    resamples = read_resamples(job.input.resamples)
    for task, files in job.files(["predcls", "sgcls"]).items():
        for file in files:
            name, given = file.parts[-3], RESAMPLES.read(file)
            given["figure"] = f"{task}_" + given["figure"]
            resamples[name] = RESAMPLES.concat([resamples[name], given])
    write_csv(compare(resamples), job.output.table)
