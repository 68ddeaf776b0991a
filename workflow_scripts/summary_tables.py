from boxless.reports.usual_table import UsualTable
from boxless.storage.atomic import write_text
from boxless.storage.csv_files import read_result_csv
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    given = {
        task: {file.parts[-3]: read_result_csv(file) for file in files}
        for task, files in job.files(["predcls", "sgcls"]).items()
    }
    summary, comparison = map(read_result_csv, [job.input.summary, job.input.comparison])
    table = UsualTable(summary, given, comparison)
    write_text(table.markdown(), job.output.markdown)
    write_text(table.latex(), job.output.latex)
