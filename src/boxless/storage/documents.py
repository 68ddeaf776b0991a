"""Stored JSON files, and the version check that every stored format shares."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from boxless.core.errors import BoxlessError
from boxless.storage.atomic import atomic_path


def check_format_version(path: Path, found: int, supported: int) -> None:
    if found > supported:
        raise BoxlessError(
            f"{path} has format version {found}, and this boxless reads up to {supported}. "
            "Upgrade boxless to open it."
        )


def write_document(
    content: Mapping[str, Any], path: Path, version: int, indent: int | None = 1
) -> None:
    with atomic_path(path) as partial:
        text = json.dumps({"format_version": version, **content}, indent=indent, ensure_ascii=False)
        # A file's name need not be UTF-8. JSON reads the escapes back.
        partial.write_text(text + "\n", encoding="utf-8", errors="backslashreplace")


def read_document(path: Path, version: int) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
        found = content.pop("format_version")
    except (OSError, ValueError, KeyError) as error:
        raise BoxlessError(f"{path} is missing, damaged or not from boxless: {error}") from error
    check_format_version(path, found, version)
    return content
