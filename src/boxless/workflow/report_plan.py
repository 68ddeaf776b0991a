"""The inputs and settings of the jobs that set experiments side by side, and of `explain`."""

from pathlib import Path

from boxless.core.settings import as_list, distinct
from boxless.localization.settings import source_model_stages
from boxless.vision.detector import Detector
from boxless.workflow.config import Config
from boxless.workflow.correction_plan import CorrectionPlan
from boxless.workflow.experiments import (
    PAPER_EXPERIMENTS,
    LocalizationExperiment,
    SceneGraphExperiment,
)
from boxless.workflow.localization_plan import LocalizationPlan
from boxless.workflow.plan import Files, Plan, Settings, Wildcards
from boxless.workflow.scene_graph_plan import SceneGraphPlan

OUTSIDE_FOLDER = "outside"  # where `boxless score` keeps other models
NAMING_KEYS = ("name", "backbone", "variant", "detector")


class ReportPlan(Plan):
    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.graphs, self.localization = SceneGraphPlan(config), LocalizationPlan(config)

    def audited(self, dataset: str) -> SceneGraphExperiment:
        """The first compared experiment that uses a matcher, or else sttran_full."""
        options = [*self.config.compared(dataset), self.config.experiment(dataset, "sttran_full")]
        return next(experiment for experiment in options if experiment.uses.ram)

    def record_files(self, dataset: str, experiment: SceneGraphExperiment) -> Files:
        """The fields of `RecordFiles`."""
        folder = f"results/{dataset}"
        return {
            "partition": f"{folder}/{experiment.name}/partition.parquet",
            "decisions": f"{folder}/{experiment.name}/decisions.parquet",
            "truth_train": f"{folder}/annotations/truth_train.parquet",
            "vocabulary": f"{folder}/annotations/vocabulary.json",
            "evidence": self.graphs.grounding(dataset, experiment, "evidence"),
            "attention": self.graphs.grounding(dataset, experiment, "attention"),
            "pictures": self.sharded(dataset, "frames/{}/pictures.parquet"),
            "corrections": CorrectionPlan(self.config).table_of(dataset, experiment),
        }

    def sweep_files(self, wildcards: Wildcards) -> Files:
        dataset, experiment = wildcards.dataset, self.audited(wildcards.dataset)
        return {
            "evidence": self.graphs.grounding(dataset, experiment, "evidence"),
            "proposals": self.sharded(dataset, f"proposals/{experiment.detector}/{{}}"),
        }

    def sweep_settings(self, wildcards: Wildcards) -> Settings:
        experiment = self.audited(wildcards.dataset)
        abstains = self.config.matcher(experiment.matcher).abstains
        return {"matcher": experiment.matcher, "abstains": abstains, "ram": dict(experiment.ram)}

    def summary_files(self, wildcards: Wildcards) -> Files:
        dataset, methods = wildcards.dataset, self.config.compared_methods(wildcards.dataset)
        corloc = [f"results/{dataset}/{method.name}/corloc.csv" for method in methods]
        scored = _result_files(dataset, self.config.compared(dataset))
        return scored | {"outside": _outside_recalls(dataset), "corloc": corloc}

    def summary_settings(self, wildcards: Wildcards) -> Settings:
        return self._described(self.config.compared(wildcards.dataset))

    def paper_files(self, wildcards: Wildcards) -> Files:
        return _result_files(wildcards.dataset, self._of_the_paper(wildcards.dataset))

    def paper_settings(self, wildcards: Wildcards) -> Settings:
        return self._described(self._of_the_paper(wildcards.dataset))

    def page_files(self, wildcards: Wildcards) -> Files:
        """The fields of `SceneGraphFiles` and of `LocalizationFiles`, for the parts that it has."""
        dataset, (experiments, methods) = wildcards.dataset, self._on_page(wildcards)
        pictures = self.config.pictures_of(dataset)
        described = distinct(([dataset] if experiments else []) + ([pictures] if methods else []))
        files: Files = {
            "splits": f"results/{described[0]}/annotations/summary.csv",
            "exclusions": [file for each in described for file in self.exclusion_files(each)],
        }
        if experiments:
            files |= self._scene_graph_files(dataset, experiments)
        if methods:
            shown, measure = _shown(methods)
            maps = ["feature_maps", f"{measure}/similarity", *source_model_stages(measure)]
            stages = ["classes", "images", "truth", *(maps if measure else [])]
            files |= self.localization.stage_files(stages, wildcards, shown.localizer_name)
            files["weak_labels"] = f"results/{pictures}/annotations/weak_labels.parquet"
            deep = [each for each in methods if each.method.trains_detector]
            files["boxes"] = [f"results/{dataset}/{each.name}/boxes.parquet" for each in methods]
            files["detections"] = [
                f"results/{dataset}/{each.name}/detections.parquet" for each in deep
            ]
        return files

    def page_settings(self, wildcards: Wildcards) -> Settings:
        dataset, (experiments, methods) = wildcards.dataset, self._on_page(wildcards)
        own = self.config.annotations(dataset).model_dump(mode="json")
        settings: Settings = {
            "dataset": own | {"source": self.config.dataset(dataset).source},
            "synthetic": bool(self.config.format(dataset).rendered_to),
            "experiments": {each.name: self._resolved(dataset, each) for each in experiments},
            "methods": {
                each.name: each.method.model_dump(mode="json")
                | {"seeds": each.seeds, "localizer": each.localizer.model_dump(mode="json")}
                for each in methods
            },
        }
        if experiments:
            name = self.audited(dataset).name
            # The layer of settings that has the last word on its thresholds.
            place = (
                ["experiments", name]
                if name in self.config.values.experiments
                else ["datasets", dataset]
            )
            settings["audited"] = {"name": name, "place": place} | self.sweep_settings(wildcards)
            settings["matchings"] = self._matchings(dataset, experiments)
            table = self.config.dataset(dataset).corrections
            settings["corrections"] = table.name if table else ""
            downloads = CorrectionPlan(self.config).downloads(wildcards)
            settings["downloads"] = [path.name for path in downloads]
        if methods:
            settings |= {"shown": _shown(methods)[0].name, **self.localization.metric(wildcards)}
        return settings

    def _on_page(
        self, names: Wildcards
    ) -> tuple[list[SceneGraphExperiment], list[LocalizationExperiment]]:
        experiments = [] if names.task else self.config.compared(names.dataset)
        return experiments, self.config.compared_methods(names.dataset, needed=not experiments)

    def _scene_graph_files(self, dataset: str, compared: list[SceneGraphExperiment]) -> Files:
        audited, folder = self.audited(dataset), f"results/{dataset}"
        folders = [f"{folder}/{experiment.name}" for experiment in compared]
        runs = [run for experiment in compared for run in experiment.run_folders(dataset)]
        taught = [f"{folder}/{each.name}" for each in compared if not each.supervised]
        records = [
            path
            for matching in self._matchings(dataset, compared)
            for paths in (*matching["files"].values(), matching["proposals"])
            for path in as_list(paths)
        ]
        if self.config.dataset(dataset).corrections:
            records.append(f"{folder}/{audited.name}/reviewed_precision.csv")
        return {
            "records": distinct(records),
            "breakdown": f"{folder}/{audited.name}/precision_breakdown.csv",
            "sweep": f"{folder}/threshold_sweep.csv",
            "baselines": f"{folder}/matching_baselines.csv",
            "truth_test": f"{folder}/annotations/truth_test.parquet",
            "outside": _outside_recalls(dataset),
            "predictions": [f"{run}/predictions.parquet" for run in runs],
            "quality": [f"{own}/pseudo_label_quality.csv" for own in folders],
            "losses": [f"{own}/losses.csv" for own in folders],
            "teacher_losses": [f"{own}/teacher_losses.csv" for own in taught],
            "training_exclusions": [f"{own}/training_exclusions.parquet" for own in folders],
        }

    def _matchings(self, dataset: str, compared: list[SceneGraphExperiment]) -> list[Settings]:
        """The distinct sets of pseudo-labels, the audited first, with the experiments of each."""
        found: dict[object, Settings] = {}
        for each in (self.audited(dataset), *compared):
            matcher = self.config.matcher(each.matcher)
            key = each.detector, each.label_source, each.ram if matcher.has_scores else None
            own = found.setdefault(
                key,
                {
                    "experiments": [],
                    "detector": each.detector,
                    "ram": dict(each.ram),
                    "correctable": not each.supervised,
                    "files": self.record_files(dataset, each),
                    "proposals": self.sharded(dataset, f"proposals/{each.detector}/{{}}"),
                },
            )
            own["experiments"] = distinct([*own["experiments"], each.name])
        return list(found.values())

    def _resolved(self, dataset: str, experiment: SceneGraphExperiment) -> Settings:
        matcher = self.config.matcher(experiment.matcher).model_dump(mode="json")
        proposals = self.config.proposals_of(dataset, experiment).model_dump(mode="json")
        return {
            "backbone": experiment.relation_model.model_dump(mode="json"),
            "variant": experiment.variant,
            "seeds": experiment.seeds,
            "detector": {"name": experiment.detector, **proposals["detector"]},
            "synonyms": proposals["synonyms"],
            "matcher": {"name": experiment.label_source}
            | ({} if experiment.supervised else matcher),
            **({"ram": experiment.ram.model_dump()} if experiment.uses.ram else {}),
            "model": experiment.model.model_dump(mode="json"),
            "training": experiment.training.model_dump(mode="json"),
        }

    def _of_the_paper(self, dataset: str) -> list[SceneGraphExperiment]:
        trkt = [name for name in self.config.experiments if name.startswith("trkt_")]
        return [self.config.experiment(dataset, name) for name in (*PAPER_EXPERIMENTS, *trkt)]

    def _described(self, experiments: list[SceneGraphExperiment]) -> Settings:
        descriptions = []
        for experiment in experiments:
            detector = self.config.component(Detector, experiment.detector)
            origin, grid = detector.union_source(experiment.detector), detector.union_grid
            origin = experiment.features.model if experiment.features else origin
            descriptions.append(
                {key: getattr(experiment, key) for key in NAMING_KEYS}
                | {"matcher": experiment.label_source}
                | {"union_features": f"{origin} {grid}x{grid}" if origin and grid else "none"}
            )
        return {"experiments": descriptions}


def _shown(methods: list[LocalizationExperiment]) -> tuple[LocalizationExperiment, str]:
    """The gallery's method: the last that uses transfer, with its similarity, or else the last."""
    with_maps = [
        (each, stage.partition("/")[0])
        for each in methods
        for stage in each.method.inputs
        if stage.endswith("/transfer_cues")
    ]
    return with_maps[-1] if with_maps else (methods[-1], "")


def _outside_recalls(dataset: str) -> list[Path]:
    scored = Path("results", dataset, OUTSIDE_FOLDER).glob("*/triplets.parquet")
    return [triplets.with_name("recall.csv") for triplets in sorted(scored)]


def _result_files(dataset: str, experiments: list[SceneGraphExperiment]) -> Files:
    folders = [f"results/{dataset}/{experiment.name}" for experiment in experiments]
    return {
        "recall": [f"{folder}/recall.csv" for folder in folders],
        "quality": [f"{folder}/pseudo_label_quality.csv" for folder in folders],
    }
