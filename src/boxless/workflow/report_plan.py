"""The inputs and settings of the threshold sweep, the report and `boxless explain`."""

from pathlib import Path
from typing import Any

from boxless.workflow.data_plan import DataPlan, Settings, Wildcards
from boxless.workflow.experiment_plan import run_folders
from boxless.workflow.experiments import Experiment
from boxless.workflow.session import plain_errors

Files = dict[str, Any]  # a path, or a list of them


class ReportPlan:
    def __init__(self, data: DataPlan) -> None:
        self.data, self.config = data, data.config

    def audited(self, dataset: str) -> Experiment:
        """The first compared experiment that uses a matcher, or else sttran_full."""
        options = [*self._compared(dataset), self.config.experiment(dataset, "sttran_full")]
        return next(experiment for experiment in options if experiment.components.ram)

    def record_files(self, dataset: str, experiment: Experiment) -> Files:
        """What `LabelRecords.read` takes."""
        folder = Path("results", dataset)
        sharded = {
            "evidence": self._grounding(dataset, experiment, "evidence"),
            "attention": self._grounding(dataset, experiment, "attention"),
            "pictures": self.data.sharded(dataset, "frames/{}/pictures.parquet"),
        }
        return {
            "partition": folder / experiment.name / "partition.parquet",
            "decisions": folder / experiment.name / "decisions.parquet",
            "truth_train": folder / "annotations/truth_train.parquet",
            "vocabulary": folder / "annotations/vocabulary.json",
            **{name: list(map(Path, paths)) for name, paths in sharded.items()},
        }

    @plain_errors()
    def sweep_files(self, wildcards: Wildcards) -> Files:
        dataset, experiment = wildcards.dataset, self.audited(wildcards.dataset)
        return {
            "evidence": self._grounding(dataset, experiment, "evidence"),
            "proposals": self._proposals(dataset, experiment),
        }

    @plain_errors()
    def sweep_settings(self, wildcards: Wildcards) -> Settings:
        experiment = self.audited(wildcards.dataset)
        return {
            "matcher": experiment.matcher,
            "abstains": self.config.matcher(experiment.matcher).abstains,
            "ram": experiment.ram.model_dump(),
        }

    @plain_errors()
    def page_files(self, wildcards: Wildcards) -> Files:
        dataset = wildcards.dataset
        audited, compared = self.audited(dataset), self._compared(dataset)
        folders = [f"results/{dataset}/{experiment.name}" for experiment in compared]
        runs = [run for each in compared for run in run_folders(dataset, each.name, each.seeds)]
        taught = [
            folder
            for folder, experiment in zip(folders, compared, strict=True)
            if not experiment.supervised
        ]
        return {
            **self.record_files(dataset, audited),
            "breakdown": f"results/{dataset}/{audited.name}/precision_breakdown.csv",
            "predictions": [f"{run}/predictions.parquet" for run in runs],
            "quality": [f"{folder}/pseudo_label_quality.csv" for folder in folders],
            "losses": [f"{folder}/losses.csv" for folder in folders],
            "teacher_losses": [f"{folder}/teacher_losses.csv" for folder in taught],
            "training_exclusions": [f"{folder}/training_exclusions.parquet" for folder in folders],
            "skipped_frames": self.data.skipped_frames(wildcards),
        }

    @plain_errors()
    def page_settings(self, wildcards: Wildcards) -> Settings:
        dataset = wildcards.dataset
        audited = self.audited(dataset)
        return {
            "dataset": self.config.annotations(dataset).model_dump(mode="json"),
            "audited": {"name": audited.name, **self.sweep_settings(wildcards)},
            "experiments": {
                experiment.name: self._resolved(dataset, experiment)
                for experiment in self._compared(dataset)
            },
        }

    def _resolved(self, dataset: str, experiment: Experiment) -> Settings:
        matcher = self.config.matcher(experiment.matcher).model_dump(mode="json")
        proposals = self.config.proposals(dataset, experiment.detector).model_dump(mode="json")
        return {
            "backbone": experiment.backbone,
            "variant": experiment.variant,
            "seeds": experiment.seeds,
            "detector": {"name": experiment.detector, **proposals["detector"]},
            "synonyms": proposals["synonyms"],
            "matcher": {"name": "truth"}
            if experiment.supervised
            else {"name": experiment.matcher, **matcher},
            **({"ram": experiment.ram.model_dump()} if experiment.components.ram else {}),
            "model": experiment.model.model_dump(mode="json"),
            "training": experiment.training.model_dump(mode="json"),
        }

    def _compared(self, dataset: str) -> list[Experiment]:
        names = dict.fromkeys(self.config.compared(dataset))
        return [self.config.experiment(dataset, name) for name in names]

    def _grounding(self, dataset: str, experiment: Experiment, table: str) -> list[str]:
        if experiment.supervised:
            return []
        return self.data.grounding(dataset, experiment.detector, experiment.matcher, table)

    def _proposals(self, dataset: str, experiment: Experiment) -> list[str]:
        return self.data.sharded(dataset, f"proposals/{experiment.detector}/{{}}")
