"""The files that the user means, and a name for the results of each that harms no other file."""

import json
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple, Self

from boxless.core.errors import BoxlessError, some_of
from boxless.data.media.names import MEDIA_SUFFIXES, is_picture
from boxless.storage.digests import file_digest
from boxless.storage.documents import read_document, write_document
from boxless.storage.exported import RECORDS

logger = logging.getLogger(__name__)

HEADER_END = ', "frames": [\n'  # of the first line of NAME.json
EVENTS = ".events.csv"
FORMAT_VERSION = 1


class Source(NamedTuple):
    file: Path
    stem: Path  # DIR/NAME, to which each result adds its suffix
    within: Path | None = None  # its path from the folder that was given

    @property
    def name(self) -> str:
        """This is its `video` in the tables of events, which no other input of the command has."""
        return printable(self.within.as_posix() if self.within else self.file.name)

    def result(self, suffix: str) -> Path:
        return self.stem.with_name(self.stem.name + suffix)

    @property
    def overlay(self) -> Path:
        return self.result(".png" if is_picture(self.file) else ".mp4")

    @property
    def events(self) -> Path:
        return self.result(EVENTS)

    @property
    def page(self) -> Path:
        return self.result(".html")

    @property
    def results(self) -> list[Path]:
        over_time = [] if is_picture(self.file) else [self.events, self.page]
        return [self.result(".json"), self.result(".parquet"), self.overlay, *over_time]

    @property
    def origin(self) -> str:
        return printable(str(self.file.resolve()))


class StudyFiles(NamedTuple):
    """These files hold all the videos of a command together."""

    events: Path = Path("events.csv")
    totals: Path = Path("totals.csv")
    page: Path = Path("index.html")

    @classmethod
    def within(cls, out: Path) -> Self:
        """Each replaces the earlier one, unless that was edited, or else takes a free name."""
        own, paths = _own_study_files(out), []
        for kind, usual in cls()._asdict().items():
            options = (out / usual.with_stem(stem) for stem in _numbered(usual.stem))
            paths.append(own.get(kind) or next(p for p in options if not os.path.lexists(p)))
        return cls(*paths)

    def record(self) -> None:
        """Note these files as boxless's own, for as long as they stay as they are now."""
        files = {kind: [path.name, file_digest(path)] for kind, path in self._asdict().items()}
        write_document(files, self.page.parent / RECORDS / "study.json", FORMAT_VERSION)


def _own_study_files(out: Path) -> dict[str, Path]:
    with suppress(BoxlessError):
        files = read_document(out / RECORDS / "study.json", FORMAT_VERSION).items()
        return {
            kind: out / name
            for kind, (name, digest) in files
            if digest and digest == file_digest(out / name)
        }
    return {}


def printable(name: str) -> str:
    """A file's name may hold bytes that are not text."""
    return name.encode(errors="replace").decode()


def require_file(path: Path) -> None:
    if path.is_dir():
        raise BoxlessError(f"{path} is a folder. Give one of its videos or pictures.")
    if not path.is_file():
        raise BoxlessError(f"There is no video or picture {path}.")


def find_sources(inputs: Sequence[Path], out: Path) -> tuple[list[Source], list[str]]:
    """List each file once, and what is wrong with the inputs that gave none."""
    files: dict[Path, tuple[Path, Path]] = {}
    faults = []
    for path in inputs:
        if path.is_dir():
            inside = list(_files_in(path, out.resolve()))
            if others := [printable(str(file)) for file in inside if not _is_media(file)]:
                logger.warning("Passed over, as not a video or picture: %s", some_of(others, 20))
            found = [(file, file.relative_to(path)) for file in inside if _is_media(file)]
            if not found:
                faults.append(f"The folder {path} holds no videos or pictures.")
        elif path.is_file():
            found = [(path, Path(path.name))]
        else:
            found = []
            faults.append(f"There is no video, picture or folder {path}.")
        for file, name in found:
            files.setdefault(file.resolve(), (file, name))

    sources = []
    taken = {_identity(file) for file in files}
    index = _identity(out / StudyFiles().page)
    for (file, name), within in zip(files.values(), _distinct(list(files.values())), strict=True):
        stems = (out / name.parent / printable(stem) for stem in _numbered(name.stem))
        options = (Source(file, stem, within) for stem in stems)
        sources.append(next(option for option in options if _is_free(option, taken, index)))
        taken.update(map(_identity, sources[-1].results))
    return sources, faults


def _distinct(named: Sequence[tuple[Path, Path]]) -> list[Path]:
    """Give the names of these files. If two are the same, all start at the folder they share."""
    names = [name for _, name in named]
    if len(set(names)) == len(names):
        return names
    files = [Path(os.path.normpath(file.absolute())) for file, _ in named]
    shared = os.path.commonpath(files)
    return [file.relative_to(shared) for file in files]


def _numbered(stem: str) -> Iterator[str]:
    return (f"{stem}-{n}" if n > 1 else stem for n in count(1))


def _files_in(folder: Path, out: Path) -> Iterator[Path]:
    """Yield all that is neither hidden nor a result. A link to a folder is not followed."""
    for path in sorted({*folder.iterdir()} - {*_own_study_files(folder).values()}):
        if path.name.startswith(".") or path.resolve() == out or _is_result(path):
            continue
        yield from _files_in(path, out) if path.is_dir() and not path.is_symlink() else [path]


def _is_media(path: Path) -> bool:
    return path.suffix.lower() in MEDIA_SUFFIXES and not path.is_dir()


def _is_result(path: Path) -> bool:
    name = path.name.removesuffix(EVENTS) if path.name.endswith(EVENTS) else path.stem
    return path in _earlier_results(path.with_name(name))[1]


def _is_free(source: Source, taken: set[str], index: str) -> bool:
    """Only earlier results of the same file may be replaced. No new page takes the `index`."""
    if any(_identity(path) in taken for path in source.results):
        return False
    origin, earlier = _earlier_results(source.stem)
    own = earlier if origin == source.origin else []
    new = (path for path in source.results if path not in own)
    return not any(path.exists() or _identity(path) == index for path in new)


def _identity(path: Path) -> str:
    return str(path.resolve()).casefold()  # macOS and Windows ignore letter case


def _earlier_results(stem: Path) -> tuple[str | None, list[Path]]:
    """Find the input and the files of the results of this name, if boxless wrote them."""
    try:
        with stem.with_name(f"{stem.name}.json").open(encoding="utf-8") as lines:
            header = json.loads(lines.readline(100_000).removesuffix(HEADER_END) + "}")
        source = Source(Path(header["source"]), stem)
    except (OSError, ValueError, KeyError, TypeError):
        return None, []
    # Results whose header has no threshold came with neither events nor a page.
    others = () if "threshold" in header else (source.events, source.page)
    return header["source"], [path for path in source.results if path not in others]
