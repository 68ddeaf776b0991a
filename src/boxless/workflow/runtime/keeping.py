"""Where each job's work is kept, and what all of its keys depend on."""

import shutil
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from boxless.storage.digests import digest_of
from boxless.storage.kept import KEPT, Store
from boxless.storage.shards import shard_count
from boxless.workflow.runtime.origins import origins_of


def store_of(
    output: Path,
    version: int,
    settings: Any,
    loaded: Mapping[str, Iterable[str]],
    digest: Callable[[Path], str],
) -> Store:
    """Open the store of the job with this first `output`. What it has `loaded` counts too."""
    # Files count by their content, wherever they lie.
    digests = {path: digest(Path(path)) for path in loaded.get("reads", ())}

    def by_content(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: by_content(inner) for key, inner in value.items()}
        return digests.get(str(Path(value)), value) if isinstance(value, str) else value

    used = digest_of(by_content(settings), list(digests.values()))
    owner, origins = _owner(output), origins_of(settings, loaded.get("models", ()))
    return Store(owner.with_name(KEPT), owner.name, version, used, digest, origins)


def forget(output: Path) -> None:
    """Drop all that would spare this job its work."""
    owner = _owner(output)
    count = shard_count(owner.name)
    for entry in owner.with_name(KEPT).glob("*"):
        if entry.stem == owner.name or (count and shard_count(entry.stem) not in (0, count)):
            shutil.rmtree(entry)
    drop_progress(output)


def progress_folder(output: Path, key: str) -> Path:
    """This folder is no output of the job, since Snakemake deletes those when it fails."""
    return output.with_name(f".progress-{output.name}-{key}")


def drop_progress(output: Path, but: Path | None = None) -> None:
    for folder in set(output.parent.glob(progress_folder(output, "*").name)) - {but}:
        shutil.rmtree(folder)


def _owner(output: Path) -> Path:
    return output.parent if shard_count(output.parent.name) else output
