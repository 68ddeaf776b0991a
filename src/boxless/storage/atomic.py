"""Outputs that appear whole or not at all."""

import errno
import os
import shutil
import subprocess
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from boxless.core.errors import BoxlessError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class NoRoomError(BoxlessError):
    """The disk is full, which no setting that skips faulty input may pass over."""


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a place to write a file or folder, which becomes `path` if the block succeeds."""
    partial = _partial_of(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        remove(partial)  # in a container, a killed writer had the same process id
        yield partial
        if partial.is_dir() and path.is_dir():
            shutil.rmtree(path)
        partial.replace(path)
    except Exception as error:  # a failed write names no file, and safetensors' has no errno
        causes = [cause for cause in map(os.strerror, NO_ROOM) if cause in str(error)]
        if not causes:
            raise
        raise NoRoomError(
            f"{path} could not be written: {causes[0]}. Make room and run again: "
            "what was finished is kept."
        ) from error
    finally:
        remove(partial)


def write_text(text: str, path: Path) -> None:
    with atomic_path(path) as partial:
        partial.write_text(text, encoding="utf-8")


@contextmanager
def cleaning_partials(paths: Sequence[Path]) -> Iterator[None]:
    """Leave no half-written copy of these files, even if this process is killed outright."""
    for path in paths:
        discard_partials(path.parent, {path.name})  # of a machine that lost its power
    # The shell's input ends when this process does.
    sweep = ["sh", "-c", 'read _; rm -f -- "$@"', "sh", *map(str, map(_partial_of, paths))]
    with subprocess.Popen(sweep, stdin=subprocess.PIPE, start_new_session=True):
        yield


def discard_partials(folder: Path, names: Container[str]) -> None:
    """Remove what killed writers of these files left in `folder`. No live one may be at work."""
    for partial in folder.glob(".partial-*-*"):
        if partial.name.split("-", 2)[2] in names:
            remove(partial)


def _partial_of(path: Path) -> Path:
    """The suffix stays last, since writers choose the format by it."""
    return path.with_name(f".partial-{os.getpid()}-{path.name}")


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
