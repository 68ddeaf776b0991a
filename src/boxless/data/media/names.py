"""Names of videos and pictures, and names from annotation files, which become paths."""

from pathlib import Path, PureWindowsPath

from boxless.core.errors import BoxlessError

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


def path_inside(folder: Path, name: str) -> Path:
    """`folder / name`, unless the name leads elsewhere. The user's own links are followed."""
    parts = PureWindowsPath(name)  # knows both kinds of separator
    if parts.root or ".." in parts.parts or not parts.parts or "\0" in name:
        raise BoxlessError(f"The name {name!r} does not lead to a file inside {folder}.")
    return folder / name


def frame_file_name(frame: int) -> str:
    return f"{frame:06d}.png"
