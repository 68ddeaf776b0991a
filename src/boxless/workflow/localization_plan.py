"""The inputs and settings of localization's jobs, from their wildcards.

Stages that methods share lie in results/DATASET/localization/LOCALIZER/. A source is prepared
with the localizer of the target that uses it.
"""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

from boxless.data.registry import RENDERED_FORMATS, TARGET_FORMATS, media_folders, required_files
from boxless.localization.settings import ABLATION, METHODS, wordnet_files
from boxless.workflow.data_plan import DataPlan, Settings, Wildcards, present
from boxless.workflow.experiment_plan import run_folders
from boxless.workflow.media import media_fingerprint
from boxless.workflow.session import plain_errors

Files = dict[str, str | list[str]]

SHARDED = ("feature_maps", "windows", "regions")
KNOWLEDGE = ("classes", "segmenter", "cooccurrence", "parameters")


class LocalizationPlan:
    # Patterns of the wildcard `method`.
    BASIC = "|".join(name for name, method in METHODS.items() if not method.starts_from)
    DEEP = "|".join(name for name, method in METHODS.items() if method.starts_from)

    def __init__(self, data: DataPlan) -> None:
        self.data, self.config = data, data.config
        self._media = cache(self._fingerprint)

    @property
    def targets(self) -> str:
        """A pattern of the datasets that are for localization alone."""
        datasets = self.config.values.datasets
        return "|".join(re.escape(n) for n in datasets if datasets[n].format in TARGET_FORMATS)

    @plain_errors()
    def scene_settings(self, wildcards: Wildcards) -> Settings:
        masks = self.config.dataset(wildcards.dataset).format == "demo_masks"
        return {"masks": masks, "counts": {"train": 48, "test": 16}, "seed": int(masks)}

    @plain_errors()
    def annotation_files(self, wildcards: Wildcards) -> list[Path]:
        settings = self.config.image_set(wildcards.dataset)
        if settings.format in RENDERED_FORMATS:
            return [settings.root]
        needed = required_files(settings.format, settings.root, _root_setting(wildcards.dataset))
        return present(needed)

    @plain_errors()
    def annotation_settings(self, wildcards: Wildcards) -> Settings:
        image_set = self.config.image_set(wildcards.dataset)
        settings = image_set.model_dump(mode="json", exclude_defaults=True)
        return {"image_set": settings, "media": self._media(wildcards.dataset)}

    def settings(self, *sections: str) -> Callable[[Wildcards], Settings]:
        """Some sections of the job's localizer, and its dataset's `synonyms` if named."""

        @plain_errors()
        def chosen(wildcards: Wildcards) -> Settings:
            values = self.config.localizer(self._localizer(wildcards)).model_dump(mode="json")
            if (repeat := wildcards.get("repeat")) is not None:  # a method's own job
                first = self.config.seeds(wildcards.dataset)[0]
                values["seed"] += int(repeat.removeprefix("/seed_") or first)
            values["synonyms"] = self.config.dataset(wildcards.dataset).synonyms
            return {name: values[name] for name in sections}

        return chosen

    def own(self, *stages: str) -> Callable[[Wildcards], Files]:
        """The files of some shared stages of the job's dataset, each under its name."""
        return plain_errors()(lambda wildcards: self._files(wildcards.dataset, wildcards, stages))

    def source(self, *stages: str, measure: str = "") -> Callable[[Wildcards], Files]:
        """The same of the dataset's source, each under `source_` and its name."""

        @plain_errors()
        def files(wildcards: Wildcards) -> Files:
            found = self._files(self.config.source(wildcards.dataset), wildcards, stages, measure)
            return {f"source_{name}": paths for name, paths in found.items()}

        return files

    @plain_errors()
    def wordnet(self, wildcards: Wildcards) -> list[Path]:
        """Only semantic similarity needs it."""
        if wildcards.get("measure") == "app":
            return []
        return present(wordnet_files(self.config.values.wordnet))

    def similarity_features(self, wildcards: Wildcards) -> Files:
        """Only appearance similarity needs them."""
        if wildcards.measure == "sem":
            return {"feature_maps": [], "source_feature_maps": []}
        return self.own("feature_maps")(wildcards) | self.source("feature_maps")(wildcards)

    @plain_errors()
    def cues(self, wildcards: Wildcards) -> Files:
        method = METHODS[wildcards.method]
        folder = f"results/{wildcards.dataset}/localization/{self._localizer(wildcards)}"
        measures = {"transfer_cues": method.transfer, "detector_cues": method.detectors}
        return {
            kind: f"{folder}/{measure}/{kind}" if measure else []
            for kind, measure in measures.items()
        }

    def mil_regions(self, wildcards: Wildcards) -> Files:
        return (
            self.own("regions")(wildcards) if METHODS[wildcards.method].learns else {"regions": []}
        )

    def first_boxes(self, wildcards: Wildcards) -> str:
        basic = METHODS[wildcards.method].starts_from
        return f"results/{wildcards.dataset}/{basic}{wildcards.repeat}/boxes.parquet"

    def of_each_seed(self, file: str) -> Callable[[Wildcards], list[str]]:
        @plain_errors()
        def files(wildcards: Wildcards) -> list[str]:
            seeds = self.config.seeds(wildcards.dataset)
            folders = run_folders(wildcards.dataset, wildcards.method, seeds)
            return [f"{folder}/{file}" for folder in folders]

        return files

    @plain_errors()
    def metric(self, wildcards: Wildcards) -> Settings:
        is_coco = self.config.image_set(wildcards.dataset).format == "coco"
        return {"metric": "coco" if is_coco else "voc"}

    @plain_errors()
    def export_settings(self, wildcards: Wildcards) -> Settings:
        return {"root": str(self.config.image_set(wildcards.dataset).root)}

    def ablation_boxes(self, wildcards: Wildcards) -> list[str]:
        return [f"results/{wildcards.dataset}/{name}/boxes.parquet" for name in ABLATION]

    @plain_errors()
    def page_files(self, wildcards: Wildcards) -> Files:
        dataset, names = wildcards.dataset, self.config.methods(wildcards.dataset)
        measure = METHODS[self._shown(dataset)].transfer or "app"
        deep = [name for name in names if METHODS[name].starts_from]
        return {
            "boxes": [f"results/{dataset}/{name}/boxes.parquet" for name in names],
            "detections": [f"results/{dataset}/{name}/detections.parquet" for name in deep],
            **self._files(dataset, wildcards, ("feature_maps", "similarity"), measure),
            **self.source(*KNOWLEDGE, measure=measure)(wildcards),
        }

    @plain_errors()
    def page_settings(self, wildcards: Wildcards) -> Settings:
        dataset = wildcards.dataset
        image_set = self.config.image_set(dataset).model_dump(mode="json")
        return {
            "dataset": {**image_set, "source": self.config.source(dataset)},
            "localizer": self.config.localizer(self._localizer(wildcards)).model_dump(mode="json"),
            "shown": self._shown(dataset),
            **self.metric(wildcards),
        }

    @plain_errors()
    def matcher_files(self, wildcards: Wildcards) -> Files:
        """What the matcher tst needs, and nothing for any other."""
        if self.config.matcher(wildcards.matcher).backend != "tst":
            return {}
        similarity = f"results/{wildcards.dataset}/localization/vocabulary_similarity.parquet"
        return {"similarity": similarity, **self.source(*KNOWLEDGE, measure="sem")(wildcards)}

    def _shown(self, dataset: str) -> str:
        """The gallery's method: the last that uses transfer, or else the last."""
        names = self.config.methods(dataset)
        return ([name for name in names if METHODS[name].transfer] or names)[-1]

    def _localizer(self, wildcards: Wildcards) -> str:
        return wildcards.get("localizer") or self.config.localizer_name(wildcards.dataset)

    def _files(
        self, dataset: str, wildcards: Wildcards, stages: tuple[str, ...], measure: str = ""
    ) -> Files:
        localizer = self._localizer(wildcards)
        folder = f"results/{dataset}/localization"
        measure = wildcards.get("measure", measure)
        single = {
            **{
                name: f"annotations/{name}.parquet"
                for name in ("classes", "images", "labels", "truth")
            },
            "masks": "annotations/masks",
            "cooccurrence": "cooccurrence.parquet",
            "segmenter": f"{localizer}/segmenter",
            "detector": f"{localizer}/detector",
            "similarity": f"{localizer}/{measure}/similarity.parquet",
            "parameters": f"{localizer}/{measure}/parameters.json",
        }
        return {
            stage: self.data.sharded(dataset, f"localization/{localizer}/{stage}/{{}}")
            if stage in SHARDED
            else f"{folder}/{single[stage]}"
            for stage in stages
        }

    def _fingerprint(self, dataset: str) -> str:
        settings = self.config.image_set(dataset)
        if settings.format in RENDERED_FORMATS:
            return ""
        folders = media_folders(settings.format, settings.root, _root_setting(dataset))
        return media_fingerprint(folders)


def _root_setting(dataset: str) -> str:
    return f"datasets.{dataset}.root"
