"""This module says which commit of a Hugging Face model is loaded, and why a fetch failed."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from http import HTTPStatus
from pathlib import Path
from typing import Any

from huggingface_hub import constants

CONFIG = "config.json"
UNREACHABLE = "The hub could not be reached. Check the connection, and any proxy."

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
    """The pinned commit is loaded, or else the one that the hub's cache calls main.

    Only a model that the cache lacks is asked for. A folder has None, as has a model out of reach.
    """
    if Path(name).is_dir():
        return None
    for revisions in reversed(_pins):
        if name in revisions:
            return revisions[name]
    main = _cached(name) / "refs" / "main"
    if not main.is_file():
        _fetch_config(name)
    return main.read_text(encoding="utf-8").strip() if main.is_file() else None


def revisions_of(names: Iterable[str]) -> dict[str, str]:
    """The result has the commit of each of these models that has one."""
    return {name: commit for name in sorted(names) if (commit := revision_of(name))}


def config_of(name: str) -> dict[str, Any]:
    """It reads the model's config.json without transformers, and is empty if that fails."""
    path = Path(name, CONFIG)
    if commit := revision_of(name):
        path = _cached(name) / "snapshots" / commit / CONFIG
        if not path.is_file():
            _fetch_config(name, commit)
    with suppress(OSError, TypeError, ValueError):
        return dict(json.loads(path.read_bytes()))
    return {}


def described(name: str) -> str:
    """The result is the model's name for a message, with its commit if it has one."""
    return f"'{name}' (commit {commit})" if (commit := revision_of(name)) else f"'{name}'"


def hub_fault(error: BaseException) -> str | None:
    """It says why the hub gave no file and what to do, or is None for another kind of `error`."""
    from huggingface_hub import errors

    if error.__cause__ and (deeper := hub_fault(error.__cause__)):
        return deeper
    status = error.response.status_code if isinstance(error, errors.HfHubHTTPError) else 0
    log_in = "log in with `hf auth login`, or set HF_TOKEN"
    match error:
        case errors.HFValidationError():
            return "There is no such folder, and no model on the hub can have that name."
        case errors.OfflineModeIsEnabled() | errors.LocalEntryNotFoundError():
            if constants.is_offline_mode():
                return "HF_HUB_OFFLINE is set. Run once without it, where the hub can be reached."
            return UNREACHABLE
        case errors.GatedRepoError():
            return f"It is gated. Accept its terms on its page on the hub, then {log_in}."
        case errors.RevisionNotFoundError():
            return "The hub has no such commit. Copy it from the hub's cache of another machine."
        case errors.RepositoryNotFoundError() if status == HTTPStatus.NOT_FOUND:
            return "There is no such folder, and the hub has no such model. Check its spelling."
        case errors.RepositoryNotFoundError():  # the hub tells a stranger no more
            return f"It is private, or does not exist. Check its spelling, or {log_in}."
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        return f"The hub refused access (HTTP {status}). To give it a valid token, {log_in}."
    if status == HTTPStatus.TOO_MANY_REQUESTS:
        return f"The hub limits the rate of requests (HTTP 429). Wait a few minutes, or {log_in}."
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return f"The hub is out of order (HTTP {status}). Try again later."
    return f"The hub answered with HTTP {status}. Check the model's name." if status else None


def present_refusal(name: str) -> str | None:
    """It says why the hub refuses this model just now, if it does.

    transformers takes a file that was refused for one that does not exist, and fails further on.
    """
    from huggingface_hub import errors, get_hf_file_metadata, hf_hub_url

    if not Path(name).is_dir():
        with suppress(Exception):  # with no answer from the hub, the first error stands
            try:
                get_hf_file_metadata(hf_hub_url(name, CONFIG, revision=revision_of(name)))
            except errors.HfHubHTTPError as error:
                return hub_fault(error)
    return None


def _cached(name: str) -> Path:
    """The cache's layout is documented, and the library's own reader is slow to import."""
    return Path(constants.HF_HUB_CACHE, f"models--{name.replace('/', '--')}")


@cache
def _fetch_config(name: str, commit: str | None = None) -> None:
    """With no `commit`, the download also makes the cache note that of main."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    with suppress(Exception):  # checking or loading the model says what is wrong
        # A download would try again for minutes, and this fails at once.
        get_hf_file_metadata(hf_hub_url(name, CONFIG, revision=commit))
        hf_hub_download(name, CONFIG, revision=commit)
