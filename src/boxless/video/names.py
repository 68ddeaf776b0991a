"""Names from annotation files, which become paths."""

from pathlib import Path, PureWindowsPath

from boxless.errors import BoxlessError


def path_inside(folder: Path, name: str) -> Path:
    """`folder / name`, unless the name leads elsewhere. The user's own links are followed."""
    parts = PureWindowsPath(name)  # knows both kinds of separator
    if parts.root or ".." in parts.parts or not parts.parts or "\0" in name:
        raise BoxlessError(f"The name {name!r} does not lead to a file inside {folder}.")
    return folder / name


def frame_file_name(frame: int) -> str:
    return f"{frame:06d}.png"
