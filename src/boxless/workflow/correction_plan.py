"""The inputs by which corrections reach a job. Without any there are none, and nothing reruns."""

from pathlib import Path

from boxless.core.errors import BoxlessError
from boxless.core.requirements import RequiredFile
from boxless.storage.digests import file_digest
from boxless.workflow.experiments import SceneGraphExperiment
from boxless.workflow.plan import Plan, Settings, Wildcards


class CorrectionPlan(Plan):
    def sheet(self, wildcards: Wildcards) -> Path:
        setting = f"datasets.{wildcards.dataset}.corrections"
        if (path := self.config.dataset(wildcards.dataset).corrections) is None:
            raise BoxlessError(f"{setting} is needed: the table that the report downloads.")
        RequiredFile(path, "the report's button 'Download corrections'", setting).check()
        return path

    def downloads(self, wildcards: Wildcards) -> list[Path]:
        return self.config.correction_files(wildcards.dataset)[1:]

    def sheet_settings(self, wildcards: Wildcards) -> Settings:
        """Its content, since a download that is moved into place keeps its older time."""
        downloads = {path.name: file_digest(path) for path in self.downloads(wildcards)}
        return {"digest": file_digest(self.sheet(wildcards)), **downloads}

    def table_of(self, dataset: str, experiment: SceneGraphExperiment) -> list[str]:
        applies = self.config.dataset(dataset).corrections and not experiment.supervised
        return [f"results/{dataset}/annotations/corrections.parquet"] if applies else []

    def table(self, wildcards: Wildcards) -> list[str]:
        return self.table_of(wildcards.dataset, self._experiment(wildcards))

    def listing(self, wildcards: Wildcards) -> list[str]:
        folder = f"results/{wildcards.dataset}/{wildcards.experiment}"
        return [f"{folder}/applied_corrections.csv"] if self.table(wildcards) else []

    def audited_table(self, wildcards: Wildcards) -> str:
        if (experiment := self._experiment(wildcards)).supervised:
            raise BoxlessError(f"{experiment.name} has true boxes, and so takes no corrections.")
        self.sheet(wildcards)
        return self.table(wildcards)[0]

    def _experiment(self, names: Wildcards) -> SceneGraphExperiment:
        return self.config.experiment(names.dataset, names.experiment)
