"""The inputs and settings of the stages that both tasks share.

A plan's public methods take a job's wildcards. Settings are one dict of only what the rule uses,
so that a rule reruns when, and only when, one of them changes.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from inspect import isfunction, signature
from pathlib import Path
from typing import Any

from boxless.core.errors import BoxlessError
from boxless.core.requirements import RequiredFile, Requirement
from boxless.storage.shards import shard_names
from boxless.workflow.config import Config

Wildcards = Any
Settings = dict[str, Any]
Files = dict[str, Any]  # a path, or a list of them


@contextmanager
def plain_errors() -> Iterator[None]:
    """Snakemake wraps any Exception in a traceback, but lets an exit through."""
    try:
        yield
    except BoxlessError as error:
        raise SystemExit(f"boxless: {error}") from None


class Plan:
    def __init__(self, config: Config) -> None:
        self.config = config

    def __init_subclass__(cls) -> None:
        for name, method in vars(cls).copy().items():
            if isfunction(method) and "wildcards" in signature(method).parameters:
                setattr(cls, name, plain_errors()(method))

    def sharded(self, dataset: str, pattern: str) -> list[str]:
        shards = shard_names(self.config.shards(dataset))
        return [f"results/{dataset}/{pattern.format(shard)}" for shard in shards]

    def exclusion_files(self, dataset: str) -> list[str]:
        skipped = self.sharded(dataset, "frames/{}/skipped.parquet")
        return [f"results/{dataset}/annotations/exclusions.parquet", *skipped]


class DataPlan(Plan):
    def annotation_files(self, wildcards: Wildcards) -> list[Path]:
        settings = self.config.annotations(wildcards.dataset)
        if settings.format.rendered_to:
            return [settings.root]
        return present(
            settings.format.required_files(settings.root, root_setting(wildcards.dataset))
        )

    def annotation_settings(self, wildcards: Wildcards) -> Settings:
        """Corrections count only where they change the labelled frames, which is seldom."""
        settings = self.config.annotations(wildcards.dataset)
        own: Settings = {"annotations": settings.model_dump(mode="json")}
        files = settings.correction_files
        if files and (frames := settings.format.corrected_frames(settings.root, files)):
            own["annotations"]["correction_files"] = list(map(str, files))
            own["corrected_frames"] = frames
        return own

    def frame_settings(self, wildcards: Wildcards) -> Settings:
        settings = self.config.annotations(wildcards.dataset)
        return settings.model_dump(mode="json", include={"root", "skip_unreadable"})

    def pictures(self, wildcards: Wildcards) -> list[str]:
        return self.sharded(wildcards.dataset, "frames/{}/pictures.parquet")

    def exclusions(self, wildcards: Wildcards) -> list[str]:
        return self.exclusion_files(wildcards.dataset)


def present(needed: Iterable[Requirement]) -> list[Path]:
    """The files among them, which must exist."""
    files = [file for file in needed if isinstance(file, RequiredFile)]
    for file in files:
        file.check()
    return [file.path for file in files]


def root_setting(dataset: str) -> str:
    return f"datasets.{dataset}.root"
