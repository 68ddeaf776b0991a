"""This module matches names of videos and pictures, and turns annotated names into paths."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path, PurePosixPath, PureWindowsPath

from boxless.core.errors import BoxlessError
from boxless.core.text import Finder, finder, plain

VIDEO_SUFFIXES = frozenset(
    {".3gp", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts"}
    | {".mxf", ".ogv", ".ts", ".webm", ".wmv"}
)
PICTURE_SUFFIXES = frozenset(
    {".avif", ".bmp", ".jfif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
)
MEDIA_SUFFIXES = VIDEO_SUFFIXES | PICTURE_SUFFIXES


def is_picture(file: Path) -> bool:
    return file.suffix.lower() in PICTURE_SUFFIXES


def is_video_name(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in VIDEO_SUFFIXES


def path_inside(folder: Path, name: str) -> Path:
    """The name must not lead outside `folder`. The user's own links are followed."""
    parts = PureWindowsPath(name)  # knows both kinds of separator
    if parts.root or ".." in parts.parts or not parts.parts or "\0" in name:
        raise BoxlessError(f"The name {name!r} does not lead to a file inside {folder}.")
    return folder / name


def frame_file_name(frame: int) -> str:
    return f"{frame:06d}.png"


def video_finder(videos: Collection[str], *, moved: bool = False) -> Finder:
    """It forgives case and a missing folder or extension; if `moved`, even a different one."""
    shortened = defaultdict(list)
    for video in videos:
        path = PurePosixPath(_path_key(video))
        for spelling in {str(path.with_suffix("")), path.name, path.stem}:
            shortened[spelling].append(video)
    by_path, by_stem = finder(videos, _path_key), finder(videos if moved else (), _stem_key)
    return lambda typed: by_path(typed) or shortened.get(_path_key(typed)) or by_stem(typed)


def _path_key(video: str) -> str:
    return plain(video.replace("\\", "/")).casefold()


def _stem_key(video: str) -> str:
    path = PurePosixPath(_path_key(video))
    return path.stem if path.suffix in MEDIA_SUFFIXES else path.name
