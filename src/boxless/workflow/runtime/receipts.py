"""What made each result. A job leaves a receipt with its dataset, so a copy takes it along.

A result is up to date only while its receipt holds. Snakemake's own records cannot tell that:
they stay behind in .snakemake, and know nothing of files that a job reads undeclared.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from boxless.core.errors import BoxlessError
from boxless.storage.digests import Digests, digest_of
from boxless.storage.documents import read_document, write_document
from boxless.workflow.runtime.origins import changed_origins

FORMAT_VERSION = 1
RECORDS = ".records"
DIGESTS = Path("results", RECORDS, "digests")


class Receipt(NamedTuple):
    rule: str
    version: int
    settings: Any
    request: str  # as `request_of` gives it
    origins: dict[str, str]  # as `origins_of` gives them
    files: dict[str, str]  # the digest of each file that the job read or wrote

    def write(self, first_output: Path) -> None:
        write_document(self._asdict(), _path_of(first_output), FORMAT_VERSION)


def request_of(params: Mapping[str, Any], inputs: Iterable[str]) -> str:
    """The digest of all that Snakemake gives a job."""
    return digest_of(dict(params.items()), sorted(map(str, inputs)))


def receipt_of(first_output: Path) -> Receipt | None:
    with suppress(BoxlessError, TypeError):
        return Receipt(**read_document(_path_of(first_output), FORMAT_VERSION))
    return None


def _path_of(first_output: Path) -> Path:
    results, dataset, *within = first_output.parts
    return Path(results, dataset, RECORDS, "jobs", "/".join(within) + ".json")


class Inspector:
    """Tells why a job must run again. It must be asked about a job before those that follow it."""

    def __init__(self, digests: Digests) -> None:
        self.digests = digests
        self._deleted: dict[str, str] = {}  # each deleted result, with the digest that it had

    def why_stale(self, request: str, outputs: Sequence[Path]) -> str:
        """The reason, or nothing if the outputs are what the job would make now."""
        if (receipt := receipt_of(outputs[0])) is None:
            return "no receipt says what made it" if any(map(Path.exists, outputs)) else ""
        if receipt.request != request:
            return "its settings, its version or the list of its files changed"
        for origin in changed_origins(receipt.origins):
            return f"the {origin} changed"
        # Snakemake makes a deleted result again if, and only if, a job that runs needs it.
        gone = tuple(f"{path}/" for path in outputs if not path.exists())
        for name, then in receipt.files.items():
            if f"{name}/".startswith(gone):
                self._deleted[name] = then
            if (self._deleted.get(name) or self.digests.of_file(name)) != then:
                return f"{name} changed"
        return ""


def note_run(jobs: Iterable[Any]) -> None:
    """Record the outputs of Snakemake's jobs, in place of their rules' earlier ones."""
    used: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for job in jobs:
        if dataset := job.wildcards.get("dataset"):
            used[dataset][job.name] += map(str, job.output)
    for dataset, outputs in used.items():
        if Path("results", dataset).is_dir():
            with suppress(BoxlessError, OSError):  # the note is not worth a run
                write_document(_by_rule(dataset) | outputs, _last_use_of(dataset), FORMAT_VERSION)


def last_used(dataset: str) -> set[Path]:
    """List the outputs that each rule was last asked for. A run's --config is in no other file."""
    return {Path(output) for outputs in _by_rule(dataset).values() for output in outputs}


def _by_rule(dataset: str) -> dict[str, list[str]]:
    with suppress(BoxlessError):
        return read_document(_last_use_of(dataset), FORMAT_VERSION)
    return {}


def _last_use_of(dataset: str) -> Path:
    return Path("results", dataset, RECORDS, "last_used.json")
