"""Work that is stored video by video, so that a killed job loses only the video in hand."""

import hashlib
import logging
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from boxless.errors import BoxlessError

log = logging.getLogger(__name__)

Part = TypeVar("Part")


def part_path(progress: Path, video: str) -> Path:
    """A video's place in `progress`. Its own name may be long, or hold slashes."""
    return progress / hashlib.sha256(video.encode()).hexdigest()[:16]


def video_by_video(
    videos: Sequence[str],
    compute: Callable[[Sequence[str]], Iterable[Part]],
    progress: Path | None,
    write: Callable[[Part, Path], None],
    read: Callable[[Path], Part],
) -> Iterable[Part]:
    """Each video's part, in order. `compute` gets the videos that `progress` lacks, if any.

    `progress` must belong to these settings and inputs alone, and `write` must be atomic.
    """
    if progress is None:
        return compute(videos) if videos else ()
    if pending := [video for video in videos if not _intact(part_path(progress, video), read)]:
        log.info("%d of %d videos are left to do.", len(pending), len(videos))
        for video, part in zip(pending, compute(pending), strict=True):
            write(part, part_path(progress, video))
    return (read(part_path(progress, video)) for video in videos)


def _intact(path: Path, read: Callable[[Path], object]) -> bool:
    if not path.exists():
        return False
    try:
        read(path)
    except BoxlessError as error:
        log.warning("One video will be done again. %s", error)
        return False
    return True
