"""The inputs and settings of the stages that all experiments share.

Each public method takes a job's wildcards. Settings are one dict of only what the rule uses,
so that a rule reruns when, and only when, one of them changes.
"""

from functools import cache
from pathlib import Path
from typing import Any

from boxless.core.requirements import RequiredFile
from boxless.data.registry import media_folders, required_files
from boxless.scene_graphs.settings import glove_file
from boxless.storage.shards import shard_names
from boxless.workflow.config import Config
from boxless.workflow.media import media_fingerprint
from boxless.workflow.session import plain_errors

Wildcards = Any
Settings = dict[str, Any]

UNSHARDED = "all"


class DataPlan:
    def __init__(self, config: Config) -> None:
        self.config = config
        self._media = cache(self._fingerprint)

    @plain_errors()
    def threads(self, wildcards: Wildcards) -> int:
        return self.config.preset(wildcards.dataset).threads

    @plain_errors()
    def annotation_files(self, wildcards: Wildcards) -> list[Path]:
        settings = self.config.annotations(wildcards.dataset)
        if settings.format == "demo":
            return [settings.root]
        setting = f"datasets.{wildcards.dataset}.root"
        return present(required_files(settings.format, settings.root, setting))

    @plain_errors()
    def annotation_settings(self, wildcards: Wildcards) -> Settings:
        settings = self.config.annotations(wildcards.dataset).model_dump(mode="json")
        return settings | {"media": self._media(wildcards.dataset)}  # boxes follow their sizes

    @plain_errors()
    def frame_settings(self, wildcards: Wildcards) -> Settings:
        return {
            "root": str(self.config.annotations(wildcards.dataset).root),
            "skip_unreadable": self.config.dataset(wildcards.dataset).skip_unreadable,
            "media": self._media(wildcards.dataset),
        }

    @plain_errors()
    def skipped_frames(self, wildcards: Wildcards) -> list[str]:
        return self.sharded(wildcards.dataset, "frames/{}/skipped.parquet")

    @plain_errors()
    def pictures(self, wildcards: Wildcards) -> list[str]:
        return self.sharded(wildcards.dataset, "frames/{}/pictures.parquet")

    @plain_errors()
    def detector_files(self, wildcards: Wildcards) -> list[Path]:
        needed = self.config.detector_requirements(wildcards.dataset, wildcards.detector)
        return present([file for file in needed if isinstance(file, RequiredFile)])

    @plain_errors()
    def proposal_settings(self, wildcards: Wildcards) -> Settings:
        return self.config.proposals(wildcards.dataset, wildcards.detector).model_dump(mode="json")

    @plain_errors()
    def proposals(self, wildcards: Wildcards) -> list[str]:
        """Of the detector that the wildcards name, or of their experiment's or dataset's."""
        dataset, detector = wildcards.dataset, wildcards.get("detector")
        if detector is None:
            experiment = wildcards.get("experiment", "sttran_full")
            detector = self.config.experiment(dataset, experiment).detector
        return self.sharded(dataset, f"proposals/{detector}/{{}}")

    @plain_errors()
    def grounding_inputs(self, wildcards: Wildcards) -> dict[str, list[str]]:
        if wildcards.shard == UNSHARDED:
            return {"proposals": self.proposals(wildcards), "pictures": []}
        folder = f"results/{wildcards.dataset}"
        return {
            "proposals": [f"{folder}/proposals/{wildcards.detector}/{wildcards.shard}"],
            "pictures": [f"{folder}/frames/{wildcards.shard}/pictures.parquet"],
        }

    @plain_errors()
    def matcher_settings(self, wildcards: Wildcards) -> Settings:
        return self.config.matcher(wildcards.matcher).model_dump(mode="json")

    def grounding(self, dataset: str, detector: str, matcher: str, table: str) -> list[str]:
        pattern = f"grounding/{detector}/{matcher}/{{}}/{table}.parquet"
        if self.config.matcher(matcher).opens_pictures:
            return self.sharded(dataset, pattern)
        return [f"results/{dataset}/{pattern.format(UNSHARDED)}"]

    @plain_errors()
    def glove_file(self, wildcards: Wildcards) -> list[Path]:
        return present([glove_file(self.config.values.glove)] if wildcards.kind == "glove" else [])

    def embedding_settings(self, wildcards: Wildcards) -> Settings:
        return {"kind": wildcards.kind, "source": str(getattr(self.config.values, wildcards.kind))}

    def sharded(self, dataset: str, pattern: str) -> list[str]:
        shards = shard_names(self.config.shards(dataset))
        return [f"results/{dataset}/{pattern.format(shard)}" for shard in shards]

    def _fingerprint(self, dataset: str) -> str:
        settings = self.config.annotations(dataset)
        if settings.format == "demo":
            return ""
        folders = media_folders(settings.format, settings.root, f"datasets.{dataset}.root")
        return media_fingerprint(folders)


def present(files: list[RequiredFile]) -> list[Path]:
    for file in files:
        file.check()
    return [file.path for file in files]
