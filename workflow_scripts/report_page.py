from boxless.localization.settings import source_model_stages
from boxless.reports.page.localization import LocalizationFiles, localization_content
from boxless.reports.page.scene_graphs import SceneGraphFiles, scene_graph_content
from boxless.reports.page.writing import write_report
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    content = {}
    if job.settings["experiments"]:
        content |= scene_graph_content(job.inputs(SceneGraphFiles), job.settings)
    if job.settings["methods"]:
        files, source_model = job.inputs(LocalizationFiles), None
        if files.feature_maps:
            from boxless.localization.transfer.source_model import SourceModel  # and torch

            source_model = SourceModel(job.input.similarity, **job.files(source_model_stages("")))
        content |= localization_content(files, job.settings, source_model)
    described = job.settings, job.input.splits, job.input.exclusions
    write_report(job.wildcards.dataset, *described, content, job.output.page)
