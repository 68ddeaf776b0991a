"""A coding tool names a video by its path on the coder's machine. This module finds it here."""

import os
from pathlib import Path, PureWindowsPath

from boxless.data.sheets.media_names import SEARCHED_FOLDERS


def linked_video(root: Path, *paths: str) -> str:
    """The result is the longest ending of a path that is a file of the dataset.

    If there is none, it is the last path's bare name, for the reader of labels to find or refuse.
    """
    endings: list[tuple[str, ...]] = []
    for path in map(PureWindowsPath, paths):  # which knows both kinds of separator
        parts = tuple(part for part in path.parts if part not in (path.anchor, ".."))
        endings += (parts[start:] for start in range(len(parts)))
    for ending in sorted(endings, key=len, reverse=True):
        for name in (folder + "/".join(ending) for folder in SEARCHED_FOLDERS):
            if os.path.isfile(root / name):  # noqa: PTH113 (a Path raises if the name is too long)
                return name
    return PureWindowsPath(paths[-1]).name
