"""The stages that set experiments side by side."""

from typing import get_args

from boxless.config.experiments import PAPER_EXPERIMENTS, WORDS, SceneGraphExperiment
from boxless.config.schema import GivenTask
from boxless.detection.detector import Detector
from boxless.workflow.stages.evaluation import timing_files
from boxless.workflow.stages.exchange import outside_files
from boxless.workflow.stages.proposals import proposal_shards
from boxless.workflow.stages.stage import Files, Settings, Stage


def _given_files(stage: Stage, name: str) -> Files:
    """List this file of each compared experiment, for each task under `compare_given`."""
    compared, wanted = stage.config.compared(stage.dataset), stage.config.values.compare_given
    return {
        task: stage.of_each(compared, f"{task}/{name}") if task in wanted else []
        for task in get_args(GivenTask)
    }


class _SideBySide(Stage):
    def experiments(self) -> list[SceneGraphExperiment]:
        return self.config.compared(self.dataset)

    def inputs(self) -> Files:
        trained = [experiment for experiment in self.experiments() if experiment.is_trained]
        return {
            "recall": self.of_each(self.experiments(), "recall.csv"),
            "quality": self.of_each(trained, "pseudo_label_quality.csv"),
        }

    def settings(self) -> Settings:
        return {"experiments": list(map(self._description, self.experiments()))}

    def _description(self, experiment: SceneGraphExperiment) -> Settings:
        detector = self.config.component(Detector, experiment.detector)
        origin, grid = detector.union_source(experiment.detector), detector.union_grid
        origin = experiment.features.model if experiment.features else origin
        names = {key: getattr(experiment, key) for key in ("name", "variant", "detector")}
        names["backbone"] = experiment.relation_model_name  # as the tables' column is called
        union = f"{origin} {grid}x{grid}" if origin and grid else "none"
        if experiment.words and not experiment.is_trained:
            names["backbone"], union = experiment.words.model or "none", "none"
        return names | {"matcher": experiment.label_source, "union_features": union}


class PaperTables(_SideBySide):
    version = 2

    def inputs(self) -> Files:
        own = self.of_each(self.experiments(), "recall_resamples.parquet")
        return super().inputs() | {"resamples": own}

    def experiments(self) -> list[SceneGraphExperiment]:
        trkt = [name for name in self.config.experiments if name.startswith("trkt_")]
        names = [*PAPER_EXPERIMENTS, *trkt, WORDS]
        return [self.config.experiment(self.dataset, name) for name in names]


class Summary(_SideBySide):
    version = 2

    def inputs(self) -> Files:
        corloc = self.of_each(self.config.compared_methods(self.dataset), "corloc.csv")
        outside, timing = outside_files(self, "recall.csv"), timing_files(self, "timing.csv")
        return super().inputs() | {"outside": outside, "timing": timing, "corloc": corloc}


class Comparison(Stage):
    def inputs(self) -> Files:
        recall, methods = "recall_resamples.parquet", self.config.compared_methods(self.dataset)
        resamples = [
            *self.of_each(self.config.compared(self.dataset), recall),
            *timing_files(self, "timing_resamples.parquet"),
            *outside_files(self, recall),
            *self.of_each(methods, "corloc_resamples.parquet"),
        ]
        return {"resamples": resamples} | _given_files(self, recall)


class SummaryTables(Stage):
    version = 3

    def inputs(self) -> Files:
        return _given_files(self, "recall.csv")


class Parity(Stage):
    version = 2

    def inputs(self) -> Files:
        return {"proposals": proposal_shards(self)}
