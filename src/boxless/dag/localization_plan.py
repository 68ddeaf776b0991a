"""The inputs and settings of localization's jobs, from their wildcards.

Stages that methods share lie in results/DATASET/localization/LOCALIZER/. A source is prepared
with the localizer of the target that uses it.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from boxless.dag.data_plan import DataPlan, Settings, Wildcards
from boxless.dag.media import media_fingerprint
from boxless.dag.session import plain_errors
from boxless.datasets.registry import RENDERED_FORMATS, media_folders, required_files
from boxless.requirements import RequiredFile
from boxless.settings.localization import METHODS

Files = dict[str, str | list[str]]

SHARDED = ("feature_maps", "windows", "regions")
WORDNET_FILES = ("data.noun", "index.noun", "cntlist.rev")
WORDNET_ORIGIN = (
    "WordNet 3.0: the package wordnet-base of Debian and Ubuntu, or the dict folder from "
    "https://wordnet.princeton.edu"
)


class LocalizationPlan:
    def __init__(self, data: DataPlan) -> None:
        self.data, self.config = data, data.config
        self._media = cache(self._fingerprint)

    @plain_errors()
    def annotation_files(self, wildcards: Wildcards) -> list[Path]:
        settings = self.config.image_set(wildcards.dataset)
        if settings.format in RENDERED_FORMATS:
            return [settings.root]
        needed = required_files(settings.format, settings.root, _root_setting(wildcards.dataset))
        return _present(needed)

    @plain_errors()
    def annotation_settings(self, wildcards: Wildcards) -> Settings:
        settings = self.config.image_set(wildcards.dataset).model_dump(mode="json")
        return {"image_set": settings, "media": self._media(wildcards.dataset)}

    def settings(self, *sections: str) -> Callable[[Wildcards], Settings]:
        """Some sections of the job's localizer, and its dataset's `synonyms` if named."""

        @plain_errors()
        def chosen(wildcards: Wildcards) -> Settings:
            values = self.config.localizer(self._localizer(wildcards)).model_dump(mode="json")
            values["synonyms"] = self.config.dataset(wildcards.dataset).synonyms
            return {name: values[name] for name in sections}

        return chosen

    def own(self, *stages: str) -> Callable[[Wildcards], Files]:
        """The files of some shared stages of the job's dataset, each under its name."""
        return plain_errors()(lambda wildcards: self._files(wildcards.dataset, wildcards, stages))

    def source(self, *stages: str) -> Callable[[Wildcards], Files]:
        """The same of the dataset's source, each under `source_` and its name."""

        @plain_errors()
        def files(wildcards: Wildcards) -> Files:
            found = self._files(self.config.source(wildcards.dataset), wildcards, stages)
            return {f"source_{name}": paths for name, paths in found.items()}

        return files

    @plain_errors()
    def wordnet(self, wildcards: Wildcards) -> list[Path]:
        """Only semantic similarity needs it."""
        if wildcards.get("measure") == "app":
            return []
        folder = self.config.values.wordnet
        return _present(
            [RequiredFile(folder / n, WORDNET_ORIGIN, "wordnet") for n in WORDNET_FILES]
        )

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
        return f"results/{wildcards.dataset}/{METHODS[wildcards.method].starts_from}/boxes.parquet"

    @plain_errors()
    def metric(self, wildcards: Wildcards) -> Settings:
        is_coco = self.config.image_set(wildcards.dataset).format == "coco"
        return {"metric": "coco" if is_coco else "voc"}

    def _localizer(self, wildcards: Wildcards) -> str:
        return wildcards.get("localizer") or self.config.localizer_name(wildcards.dataset)

    def _files(self, dataset: str, wildcards: Wildcards, stages: tuple[str, ...]) -> Files:
        localizer = self._localizer(wildcards)
        folder = f"results/{dataset}/localization"
        measure = wildcards.get("measure", "sem")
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


def _present(files: list[RequiredFile]) -> list[Path]:
    for file in files:
        file.check()
    return [file.path for file in files]
