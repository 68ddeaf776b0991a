"""The inputs and settings of localization's jobs, from their wildcards.

A stage may be named as its source's, `source_classes`, and under a similarity, `app/similarity`.
A source is prepared with the localizer of the target that uses it.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from boxless.core.errors import BoxlessError, require
from boxless.data.reading import SPLITS
from boxless.localization.method import Method
from boxless.localization.methods import ABLATION
from boxless.workflow.experiments import LocalizationExperiment
from boxless.workflow.job_components import requirements_of
from boxless.workflow.plan import Files, Plan, Settings, Wildcards, present

SHARDED = ("feature_maps", "windows", "regions", "train_patches", "test_patches")
# Under results/DATASET/localization/.
STAGES = {
    **{name: f"annotations/{name}.parquet" for name in ("classes", "images", "labels", "truth")},
    **{name: f"{{localizer}}/{name}/{{{{}}}}" for name in SHARDED},
    **{name: f"{{localizer}}/{name}" for name in ("segmenter", "detector")},
    **{name: f"{{localizer}}/{{measure}}/{name}" for name in ("transfer_cues", "detector_cues")},
    **{name: f"{name}.parquet" for name in ("cooccurrence", "vocabulary_similarity")},
    "masks": "annotations/masks",
    "similarity": "{localizer}/{measure}/similarity.parquet",
    "parameters": "{localizer}/{measure}/parameters.json",
}
FROM_TRUTH = {"truth", "masks", "cooccurrence", "segmenter", "detector", "parameters"}


class LocalizationPlan(Plan):
    def of(self, wildcards: Wildcards) -> LocalizationExperiment:
        return self.config.method(wildcards.dataset, wildcards.method)

    def methods(self, *, training_a_detector: bool) -> str:
        """A pattern of the wildcard `method`."""
        entries = self.config.values.methods
        return "|".join(
            re.escape(name)
            for name, method in self.config.methods.items()
            if (entries.get(method) or Method.named(method)).trains_detector == training_a_detector
        )

    def scene_settings(self, wildcards: Wildcards) -> Settings:
        masks = self.config.format(wildcards.dataset).holds == "masks"
        return {"masks": masks, "counts": {"train": 48, "test": 16}, "seed": int(masks)}

    def dataset_tables(self, wildcards: Wildcards) -> Files:
        dataset = self.config.pictures_of(wildcards.dataset)
        folder = f"results/{dataset}/annotations"
        return {
            "vocabulary": f"{folder}/vocabulary.json",
            "frames": f"{folder}/frames.parquet",
            "weak_labels": f"{folder}/weak_labels.parquet",
            "pictures": self.sharded(dataset, "frames/{}/pictures.parquet"),
            "exclusions": self.exclusion_files(dataset),
        }

    def dataset_truth(self, wildcards: Wildcards) -> list[str]:
        folder = f"results/{self.config.pictures_of(wildcards.dataset)}/annotations"
        return [f"{folder}/truth_{split}.parquet" for split in SPLITS]

    def files(self, *stages: str) -> Callable[[Wildcards], Files]:
        return lambda wildcards: self.stage_files(stages, wildcards)

    def stage_files(
        self, stages: Iterable[str], wildcards: Wildcards, localizer: str = ""
    ) -> Files:
        """Each under its name."""
        found = {}
        for stage in stages:
            measure, _, name = stage.rpartition("/")
            require(own := name.removeprefix("source_"), STAGES, "stage")
            dataset = wildcards.dataset if own == name else self.config.source(wildcards.dataset)
            path = "localization/" + STAGES[own].format(
                localizer=localizer or self._localizer(wildcards),
                measure=measure or wildcards.get("measure"),
            )
            found[name] = (
                self.sharded(dataset, path) if "{}" in path else f"results/{dataset}/{path}"
            )
        return found

    def inputs_of(self, stages: Sequence[str], wildcards: Wildcards) -> Files:
        """Those that a component declares."""
        files = self.stage_files(stages, wildcards)
        if seen := sorted(files.keys() & FROM_TRUTH):
            raise BoxlessError(
                f"No matcher or method may read '{seen[0]}', which comes from the dataset's true "
                f"boxes or masks. The source's is 'source_{seen[0]}'."
            )
        return files

    def settings(self, *sections: str) -> Callable[[Wildcards], Settings]:
        """Some sections of the job's localizer."""
        return lambda wildcards: self.sections(sections, wildcards)

    def sections(self, names: Iterable[str], wildcards: Wildcards) -> Settings:
        if wildcards.get("method"):
            experiment = self.of(wildcards)
            values = experiment.localizer.model_dump(mode="json")
            values["seed"] += experiment.seed_of(wildcards.repeat)
        else:
            values = self.config.localizer(self._localizer(wildcards)).model_dump(mode="json")
        return {name: values[name] for name in names}

    def synonyms(self, wildcards: Wildcards) -> Settings:
        return {"synonyms": self.config.dataset(wildcards.dataset).synonyms}

    def wordnet(self, wildcards: Wildcards) -> list[Path]:
        return present(requirements_of(self.config, "similarity", **wildcards))

    def similarity_features(self, wildcards: Wildcards) -> Files:
        """Only appearance similarity needs them."""
        files = self.stage_files(["feature_maps", "source_feature_maps"], wildcards)
        return files if wildcards.measure == "app" else {name: [] for name in files}

    def method_files(self, wildcards: Wildcards) -> Files:
        experiment = self.of(wildcards)
        method = experiment.method
        files = self.inputs_of(["classes", "images", "labels", *method.inputs], wildcards)
        if experiment.first:
            folder = f"results/{wildcards.dataset}/{experiment.first}{wildcards.repeat}"
            files["first_boxes"] = f"{folder}/boxes.parquet"
        return files

    def detector_files(self, wildcards: Wildcards) -> Files:
        return self.inputs_of(["images", *self.of(wildcards).method.detector_inputs], wildcards)

    def method_settings(self, wildcards: Wildcards) -> Settings:
        method = self.of(wildcards).method
        localizer = self.sections([*method.sections, "seed"], wildcards)
        return {"method": method.model_dump(mode="json"), "localizer": localizer}

    def of_each_seed(self, file: str) -> Callable[[Wildcards], list[str]]:
        return lambda names: [f"{run}/{file}" for run in self.of(names).run_folders(names.dataset)]

    def metric(self, wildcards: Wildcards) -> Settings:
        return {"metric": self.config.format(wildcards.dataset).metric}

    def export_settings(self, wildcards: Wildcards) -> Settings:
        dataset = self.config.pictures_of(wildcards.dataset)
        return {"root": str(self.config.annotations(dataset).root)}

    def ablation_boxes(self, wildcards: Wildcards) -> list[str]:
        return [f"results/{wildcards.dataset}/{name}/boxes.parquet" for name in ABLATION]

    def ablation_settings(self, wildcards: Wildcards) -> Settings:
        methods = {name: dict(self.config.component(Method, name)) for name in ABLATION}
        return {name: list(m["schemes"]) if m["transfer"] else [] for name, m in methods.items()}

    def _localizer(self, wildcards: Wildcards) -> str:
        if wildcards.get("method"):
            return self.of(wildcards).localizer_name
        return wildcards.get("localizer") or self.config.localizer_name(wildcards.dataset)
