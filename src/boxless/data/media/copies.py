"""This module finds test videos and pictures that are training ones under another name."""

import logging
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from pathlib import Path

import pandas as pd

from boxless.core.errors import some_of
from boxless.data.reading import Reading
from boxless.storage.digests import file_digest

logger = logging.getLogger(__name__)

SAMPLE_BYTES = 4096


def without_copies(
    frames: pd.DataFrame, root: Path, reading: Reading, digest: Callable[[str], str]
) -> pd.DataFrame:
    """Test videos that are trained on leave these FRAMES, and `reading` lists them."""
    copies = training_copies(frames, root, digest)
    for video, original in copies.items():
        reading.exclude(f"it is a copy of {original}, which is trained on", video)
    if copies:
        named = some_of(f"{video} is {original}" for video, original in copies.items())
        logger.warning("Left out of the test split, as the same file is trained on: %s.", named)
    return frames[~frames["video"].isin(copies)]


def training_copies(
    frames: pd.DataFrame, root: Path, digest: Callable[[str], str] = file_digest
) -> dict[str, str]:
    """It maps each test video of these FRAMES to the training one that it equals byte for byte.

    Sizes are compared first, then a few bytes, so that little but a true copy is read whole.
    """
    tests = set(frames.loc[frames["split"] == "test", "video"].tolist())
    if not tests:
        return {}
    files = _files(frames, root)

    def parted(videos: list[str], likeness: Callable[[str], Hashable]) -> Iterator[list[str]]:
        """It groups the videos that are alike, and keeps the groups that are in both splits."""
        alike = defaultdict(list)
        for video in videos:
            with suppress(OSError):  # extraction reports it
                alike[tuple(map(likeness, files[video]))].append(video)
        return (own for own in alike.values() if 0 < len(tests.intersection(own)) < len(own))

    # Empty files are all alike, and for extraction to report.
    groups = [own for own in parted(sorted(files), _size) if _size(files[own[0]][0])]
    for likeness in (_middle, digest):
        groups = [part for group in groups for part in parted(group, likeness)]
    originals = [next(video for video in group if video not in tests) for group in groups]
    return {
        video: original
        for group, original in zip(groups, originals, strict=True)
        for video in group
        if video in tests
    }


def _files(frames: pd.DataFrame, root: Path) -> dict[str, list[str]]:
    """A video has its own file, or else its pictures. A Path for each would take too long."""
    whole = frames.dropna(subset="video_file").drop_duplicates("video")
    files = {
        video: [f"{root}/{name}"]
        for video, name in zip(whole["video"], whole["video_file"], strict=True)
        if (root / name).is_file()
    }
    rest = frames[~frames["video"].isin(files)].sort_values("frame", kind="stable")
    names = rest["picture_file"].fillna(rest["video"])
    for video, name in zip(rest["video"].tolist(), names.tolist(), strict=True):
        files.setdefault(video, []).append(f"{root}/{name}")
    return files


def _size(file: str) -> int:
    return Path(file).stat().st_size


def _middle(file: str) -> int:
    """It hashes bytes from the middle, since one camera's files all begin alike."""
    with Path(file).open("rb") as opened:
        opened.seek(_size(file) // 2)
        return hash(opened.read(SAMPLE_BYTES))
