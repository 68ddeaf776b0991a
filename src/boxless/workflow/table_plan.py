"""The inputs and settings of the jobs that set experiments side by side."""

from pathlib import Path

from boxless.vision.settings import ImportedSettings
from boxless.workflow.config import Config
from boxless.workflow.data_plan import Settings, Wildcards
from boxless.workflow.experiments import BUILT_IN
from boxless.workflow.session import plain_errors

OUTSIDE_FOLDER = "outside"  # where `boxless score` keeps other models
PAPER_EXPERIMENTS = [
    name
    for name, (backbone, variant) in BUILT_IN.items()
    if backbone == "sttran" or variant in ("baseline", "full", "supervised")
]


class TablePlan:
    def __init__(self, config: Config) -> None:
        self.config = config

    @plain_errors()
    def compared_files(self, wildcards: Wildcards) -> dict[str, list[str]]:
        return _result_files(wildcards.dataset, self.config.compared(wildcards.dataset))

    @plain_errors()
    def compared(self, wildcards: Wildcards) -> Settings:
        return self._described(wildcards.dataset, self.config.compared(wildcards.dataset))

    def outside_recalls(self, wildcards: Wildcards) -> list[Path]:
        scored = Path("results", wildcards.dataset, OUTSIDE_FOLDER).glob("*/triplets.parquet")
        return [triplets.with_name("recall.csv") for triplets in sorted(scored)]

    def paper_files(self, wildcards: Wildcards) -> dict[str, list[str]]:
        return _result_files(wildcards.dataset, self._paper_experiments())

    @plain_errors()
    def paper(self, wildcards: Wildcards) -> Settings:
        return self._described(wildcards.dataset, self._paper_experiments())

    def _paper_experiments(self) -> list[str]:
        trkt = [name for name in self.config.experiments if name.startswith("trkt_")]
        return [*PAPER_EXPERIMENTS, *trkt]

    def _described(self, dataset: str, names: list[str]) -> Settings:
        experiments = [self.config.experiment(dataset, name) for name in names]
        descriptions = [
            {
                "name": experiment.name,
                "backbone": experiment.backbone,
                "variant": experiment.variant,
                "detector": experiment.detector,
                "matcher": "truth" if experiment.supervised else experiment.matcher,
                "union_features": self._union_features(experiment.detector),
            }
            for experiment in experiments
        ]
        return {"experiments": descriptions}

    def _union_features(self, name: str) -> str:
        detector = self.config.values.detectors[name]
        origin = detector.union_backbone if isinstance(detector, ImportedSettings) else name
        grid = detector.union_grid
        return f"{origin} {grid}x{grid}" if origin and grid else "none"


def _result_files(dataset: str, names: list[str]) -> dict[str, list[str]]:
    return {
        "recall": [f"results/{dataset}/{name}/recall.csv" for name in names],
        "quality": [f"results/{dataset}/{name}/pseudo_label_quality.csv" for name in names],
    }
