"""Which outputs were last asked for, since a run's own --config is in no file of settings."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from boxless.core.errors import BoxlessError
from boxless.storage.documents import read_document, write_document
from boxless.workflow.runtime.receipts import RECORDS

FORMAT_VERSION = 1


def note_run(jobs: Iterable[Any]) -> None:
    """Record the outputs of Snakemake's jobs, in place of their rules' earlier ones."""
    used: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for job in jobs:
        if dataset := job.wildcards.get("dataset"):
            used[dataset][job.name] += map(str, job.output)
    for dataset, outputs in used.items():
        if Path("results", dataset).is_dir():
            with suppress(BoxlessError, OSError):  # the note is not worth a run
                write_document(_by_rule(dataset) | outputs, _path_of(dataset), FORMAT_VERSION)


def last_used(dataset: str) -> set[Path]:
    """The outputs that each rule was last asked for."""
    return {Path(output) for outputs in _by_rule(dataset).values() for output in outputs}


def _by_rule(dataset: str) -> dict[str, list[str]]:
    with suppress(BoxlessError):
        return read_document(_path_of(dataset), FORMAT_VERSION)
    return {}


def _path_of(dataset: str) -> Path:
    return Path("results", dataset, RECORDS, "last_used.json")
