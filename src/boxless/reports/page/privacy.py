"""A page is sent to other people, so it names files and never the folders that hold them."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePath
from typing import Any

ELIDED = "…/"
OUTSIDE = ("/", "~/", "../")  # how a path starts that leaves the working directory
# In a sentence. A folder's name may hold spaces, but not the marks that end a path in a message.
FOLDERS = re.compile(r"""(?<![^\s'"(\[=,])(?:~|\.\.)?/(?=\S)(?:(?:(?![:;,.] )[^/"\n])*/)+""")


def shareable(settings: Any) -> Any:
    """These settings come back with only the last name of each path that leads outside."""
    if isinstance(settings, Mapping):
        return {shareable(key): shareable(value) for key, value in settings.items()}
    if isinstance(settings, list):
        return list(map(shareable, settings))
    if isinstance(settings, str) and settings.startswith(OUTSIDE):
        return ELIDED + PurePath(settings).name
    return without_folders(settings) if isinstance(settings, str) else settings


def without_folders(text: str, known: Iterable[Path] = ()) -> str:
    """The `known` folders are found whatever their names hold, and others by their form."""
    names = (f"{folder}/" for folder in known if folder.name)
    for name in sorted(names, key=len, reverse=True):
        text = text.replace(name, ELIDED) if name.startswith(OUTSIDE) else text
    return FOLDERS.sub(ELIDED, text)
