"""From a name as typed in labels.csv to the video or picture that it means."""

from collections import defaultdict
from difflib import get_close_matches
from pathlib import Path, PurePosixPath

from boxless.core.errors import BoxlessError
from boxless.core.text import plain
from boxless.data.media.names import MEDIA_SUFFIXES, path_inside

SEARCHED_FOLDERS = (".", "videos", "images")


class MediaFinder:
    """Forgives letter case, backslashes and a missing extension, where only one file fits."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._listings: dict[Path, dict[str, list[Path]]] = {}

    def find(self, typed: str) -> str:
        """The file's path from the root, spelt as on disk."""
        name = typed.replace("\\", "/")
        path_inside(self._root, name)
        parts = PurePosixPath(name).parts
        for folder in SEARCHED_FOLDERS:
            found = [self._root / folder]
            for part in parts:
                found = [path for parent in found for path in self._entries(parent, part)]
            files = [path.relative_to(self._root).as_posix() for path in found if path.is_file()]
            exact = PurePosixPath(folder, name).as_posix()
            if exact in files:
                return exact
            if len(files) > 1:
                raise BoxlessError(f"'{typed}' could be {' or '.join(sorted(files))}.")
            if files:
                return files[0]
        raise BoxlessError(
            f"there is no file '{typed}' in {self._root}, or in its videos or images folder."
            f"{self._hint(parts[-1])}"
        )

    def _entries(self, folder: Path, name: str) -> list[Path]:
        if folder not in self._listings:
            listing = self._listings[folder] = defaultdict(list)
            for path in folder.glob("*"):
                listing[plain(path.name)].append(path)
                if path.suffix.lower() in MEDIA_SUFFIXES:
                    listing[plain(path.stem)].append(path)
        return self._listings[folder].get(plain(name), [])

    def _hint(self, name: str) -> str:
        seen = {name for listing in self._listings.values() for name in listing}
        media = [name for name in seen if PurePosixPath(name).suffix in MEDIA_SUFFIXES]
        padded = (file for file in sorted(media) if PurePosixPath(file).stem.lstrip("0") == name)
        if meant := next(padded, None):
            return f" Did you mean '{meant}'? A spreadsheet drops leading zeros."
        near = get_close_matches(plain(name), media, n=1)
        return f" Did you mean '{near[0]}'?" if near else ""
