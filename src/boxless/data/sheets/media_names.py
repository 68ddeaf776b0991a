"""This module finds the video or picture that a name in labels.csv means."""

import os
from collections import defaultdict
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from boxless.core.errors import BoxlessError
from boxless.core.text import plain
from boxless.data.media.names import MEDIA_SUFFIXES, path_inside

SEARCHED_FOLDERS = ("", "videos/", "images/")
SHORTLIST = 30


class MediaFinder:
    """It forgives letter case, backslashes and a missing extension, where only one file fits.

    Paths are strings here, since a Path for each of a million pictures takes too long.
    """

    def __init__(self, root: Path) -> None:
        self._root = root
        self._listings: dict[str, dict[str, bool]] = {}  # by folder: whether each entry is a file
        self._spellings: dict[str, dict[str, list[str]]] = {}  # by folder, then by plain name
        self._unhinted: list[str] = []  # entries that are not yet in `_media`
        self._media = np.array([], np.str_)  # plain names
        self._padded: dict[str, str] = {}  # those with leading zeros, by what is left without

    def find(self, typed: str) -> str:
        """The result is the file's path from the root, spelt as on disk."""
        name = typed.replace("\\", "/")
        path_inside(self._root, name)
        *folders, last = [part for part in name.split("/") if part not in ("", ".")]
        for start in SEARCHED_FOLDERS:
            found = [start]
            for part in folders:
                found = [f"{at}{entry}/" for at in found for entry in self._entries(at, part)]
            exact = start + "/".join([*folders, ""])
            if exact in found and self._listing(exact).get(last):
                return exact + last
            files = [
                at + e for at in found for e in self._entries(at, last) if self._listing(at)[e]
            ]
            if len(files) > 1:
                raise BoxlessError(f"'{typed}' could be {' or '.join(sorted(files))}.")
            if files:
                return files[0]
        raise BoxlessError(
            f"there is no file '{typed}' in {self._root}, or in its videos or images folder."
            f"{self._hint(last)}"
        )

    def _listing(self, folder: str) -> dict[str, bool]:
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            with suppress(OSError), os.scandir(self._root / folder) as entries:
                for entry in entries:
                    with suppress(OSError):  # a link in a loop
                        listing[entry.name] = entry.is_file()
            self._unhinted += listing
        return self._listings[folder]

    def _entries(self, folder: str, name: str) -> list[str]:
        if folder not in self._spellings:
            spellings = self._spellings[folder] = defaultdict(list)
            for entry in self._listing(folder):
                spellings[plain(entry)].append(entry)
                if stem := _media_stem(entry):
                    spellings[plain(stem)].append(entry)
        return self._spellings[folder].get(plain(name), [])

    def _hint(self, name: str) -> str:
        if media := sorted({plain(entry) for entry in self._unhinted if _media_stem(entry)}):
            self._media = np.union1d(self._media, media)
            for file in (file for file in media if file.startswith("0")):
                self._padded.setdefault(_media_stem(file).lstrip("0"), file)
        self._unhinted = []
        if name in self._padded:
            return f" Did you mean '{self._padded[name]}'? A spreadsheet drops leading zeros."
        near = _nearest(plain(name), self._media)
        return f" Did you mean '{near[0]}'?" if near else ""


def _media_stem(name: str) -> str:
    """The result is empty unless the name is that of a video or a picture."""
    stem, dot, suffix = name.rpartition(".")
    return stem if dot + suffix.lower() in MEDIA_SUFFIXES else ""


def _nearest(name: str, names: NDArray[np.str_]) -> list[str]:
    """difflib is slow, so it sees only those that share the most short runs of letters."""
    runs = {name[at : at + size] for size in (1, 2, 3) for at in range(len(name))}
    shared = sum(np.strings.find(names, run) >= 0 for run in runs)
    likeness = shared / (np.strings.str_len(names) + len(name))
    return get_close_matches(
        name, names[np.argsort(likeness, kind="stable")[-SHORTLIST:]].tolist(), n=1
    )
