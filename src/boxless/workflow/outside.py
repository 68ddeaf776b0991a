"""Noticing a change to any file that the workflow did not make, whatever its time or size.

Jobs record the digest of each file that they read. Planning reads a file again only if it has been
touched since, so a copy of a dataset reruns nothing, and a file that no job uses is never read.
"""

import mimetypes
import os
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from boxless.core.requirements import RequiredFile, RequiredModel, Requirement
from boxless.data.media.names import MEDIA_SUFFIXES
from boxless.storage.digests import Digests, digest_of
from boxless.workflow.config import Config
from boxless.workflow.job_components import requirements_of
from boxless.workflow.plan import Plan, Settings, Wildcards, plain_errors, present, root_setting
from boxless.workflow.receipts import DIGESTS


class Outside(Plan):
    """Gives each rule's `outside`: the paths that it `reads` whole, and its hub `models`."""

    def __init__(self, config: Config) -> None:
        self.config, self.digests = config, Digests(DIGESTS)
        self._media_state = cache(self._measure_media)

    def of(self, rule: str) -> Callable[[Wildcards], Settings]:
        return plain_errors()(
            lambda names: self._files(requirements_of(self.config, rule, **names))
        )

    def annotations(self, wildcards: Wildcards) -> Settings:
        settings = self.config.annotations(wildcards.dataset)
        format, setting = settings.format, root_setting(wildcards.dataset)
        if format.rendered_to:
            return self._files([])
        own = requirements_of(self.config, "annotations", **wildcards)
        needed = [*format.required_files(settings.root, setting), *own]
        return self._files(needed) | self.media(wildcards)  # boxes follow the pictures' sizes

    def media(self, wildcards: Wildcards) -> Settings:
        settings = self.config.annotations(wildcards.dataset)
        format, setting = settings.format, root_setting(wildcards.dataset)
        folders = () if format.rendered_to else format.found_media(settings.root, setting)
        return {"media": self._media_state(tuple(folders))}

    def _files(self, needed: list[Requirement]) -> Settings:
        folders = filter(Path.is_dir, (*present(needed), *whole_paths(needed)))
        return {
            "reads": list(map(str, whole_paths(needed))),
            "listing": digest_of([sorted(_names(folder, only_media=False)) for folder in folders]),
            "models": sorted({each.name for each in needed if isinstance(each, RequiredModel)}),
        }

    def _measure_media(self, folders: tuple[Path, ...]) -> str:
        listed = [sorted(_names(folder, only_media=True)) for folder in folders]
        return digest_of(listed, list(map(self.digests.changes, folders)))


def whole_paths(needed: list[Requirement]) -> list[Path]:
    files = [each.path for each in needed if isinstance(each, RequiredFile) and not each.by_frame]
    models = [Path(each.name) for each in needed if isinstance(each, RequiredModel)]
    return [*files, *filter(Path.is_dir, models)]


def _names(folder: Path, only_media: bool) -> Iterator[str]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith(".") or entry.name == "results":
                continue
            if _is_media(entry.name.rpartition(".")[2].lower()):
                # A folder such as frames/001YG.mp4 is not entered: there are 10,000 of them.
                yield f"{entry.name} {entry.stat().st_size if entry.is_file() else ''}"
            elif entry.is_dir(follow_symlinks=False):
                yield from (f"{entry.name}/{inner}" for inner in _names(Path(entry), only_media))
            elif not only_media:
                yield entry.name


@cache
def _is_media(suffix: str) -> bool:
    kind = mimetypes.guess_type(f"file.{suffix}")[0] or ""
    return kind.startswith(("video/", "image/")) or f".{suffix}" in MEDIA_SUFFIXES
