"""Which commit of a model on the Hugging Face hub is loaded, since a name's files can change."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from huggingface_hub import constants

_pins: list[Mapping[str, str]] = []  # not a context variable, which other threads would not see


@contextmanager
def pinned(revisions: Mapping[str, str]) -> Iterator[None]:
    """Within the block, each named model loads at its commit. The innermost pin wins."""
    _pins.append(revisions)
    try:
        yield
    finally:
        _pins.pop()


def revision_of(name: str) -> str | None:
    """The commit that is loaded: the pinned one, else the one that the hub's cache calls main.

    Only a model that the cache lacks is asked for. A folder has None, as has a model out of reach.
    """
    if Path(name).is_dir():
        return None
    for revisions in reversed(_pins):
        if name in revisions:
            return revisions[name]
    # The cache's layout is documented, and the library's own reader is slow to import.
    main = Path(constants.HF_HUB_CACHE, f"models--{name.replace('/', '--')}", "refs", "main")
    if not main.is_file():
        _fetch_config(name)
    return main.read_text(encoding="utf-8").strip() if main.is_file() else None


def revisions_of(names: Iterable[str]) -> dict[str, str]:
    """The commit of each of these models that has one."""
    return {name: commit for name in sorted(names) if (commit := revision_of(name))}


@cache
def _fetch_config(name: str) -> None:
    """The download makes the cache note the commit of main."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    with suppress(Exception):  # checking or loading the model says what is wrong
        get_hf_file_metadata(hf_hub_url(name, "config.json"))  # unlike a download, it fails at once
        hf_hub_download(name, "config.json")
