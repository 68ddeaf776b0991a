"""Noticing a change to any file that the workflow did not make, whatever its time or size.

Jobs record the digest of each file that they read. Planning reads a file again only if it has been
touched since, so a copy of a dataset reruns nothing, and a file that no job uses is never read.
"""

import mimetypes
import os
from functools import cache
from pathlib import Path

from boxless.core.requirements import RequiredFile, RequiredModel, Requirement
from boxless.data.media.names import MEDIA_SUFFIXES
from boxless.storage.digests import Digests, digest_of
from boxless.workflow.runtime.receipts import DIGESTS
from boxless.workflow.stages.stage import Settings, Stage, existing_files


class UserFiles:
    def __init__(self) -> None:
        self.digests = Digests(DIGESTS)
        # Many jobs name the same folders, and each is walked once a run.
        self._listing, self._media_state = cache(_listing), cache(self._measure_media)

    def state(self, stage: Stage) -> Settings:
        """Give what a job has `loaded`, and say what its folders hold."""
        needed = stage.requirements()
        folders = filter(Path.is_dir, (*existing_files(needed), *whole_paths(needed)))
        return loaded(needed) | {
            "listing": digest_of([self._listing(folder, only_media=False) for folder in folders]),
            "media": self._media_state(tuple(stage.media_folders())),
        }

    def _measure_media(self, folders: tuple[Path, ...]) -> str:
        listed = [_listing(folder, only_media=True) for folder in folders]
        return digest_of(listed, list(map(self.digests.changes, folders)))


def loaded(needed: list[Requirement]) -> Settings:
    """Say which files a job `reads` whole, and which hub `models` it loads."""
    models = {each.name for each in needed if isinstance(each, RequiredModel)}
    return {"reads": list(map(str, whole_paths(needed))), "models": sorted(models)}


def whole_paths(needed: list[Requirement]) -> list[Path]:
    files = [each.path for each in needed if isinstance(each, RequiredFile) and not each.by_frame]
    models = [Path(each.name) for each in needed if isinstance(each, RequiredModel)]
    return [*files, *filter(Path.is_dir, models)]


def _listing(folder: Path, only_media: bool) -> list[str]:
    names = []
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith(".") or entry.name == "results":
                continue
            if _is_media(entry.name.rpartition(".")[2].lower()):
                # A folder such as frames/001YG.mp4 is not entered: there are 10,000 of them.
                names.append(f"{entry.name} {entry.stat().st_size if entry.is_file() else ''}")
            elif entry.is_dir(follow_symlinks=False):
                names += (f"{entry.name}/{inner}" for inner in _listing(Path(entry), only_media))
            elif not only_media:
                names.append(entry.name)
    return sorted(names)


@cache
def _is_media(suffix: str) -> bool:
    kind = mimetypes.guess_type(f"file.{suffix}")[0] or ""
    return kind.startswith(("video/", "image/")) or f".{suffix}" in MEDIA_SUFFIXES
