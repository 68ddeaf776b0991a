"""How long loops say how far they have come, and how much of their work was reused.

In a job of a run this goes to a small file, the job's meter, so a cluster's nodes can report too.
Anywhere else, a loop draws a plain bar.
"""

import json
import logging
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from time import monotonic
from typing import TypeVar

from tqdm import tqdm

logger = logging.getLogger(__name__)
Item = TypeVar("Item")
SECONDS_BETWEEN_REPORTS = 0.5
SECONDS_TO_MEASURE_A_PACE = 5


@dataclass
class Reading:
    """A reading describes the loop that a job is in, and the job's reuse so far."""

    words: str = ""
    share: float = 0
    seconds_left: float | None = None
    computed: int = 0  # frames, labels or whole outputs, where the job keeps its work
    reused: int = 0


_meter: Path | None = None
_reading = Reading()


def report_to(meter: Path | None) -> None:
    """Write this process's progress to the file `meter` from now on."""
    global _meter, _reading
    _meter, _reading = meter, Reading()


def read_meter(meter: Path) -> Reading | None:
    """Return the last report, or None before the first one and in the midst of a write."""
    try:
        return Reading(**json.loads(meter.read_bytes()))
    except (OSError, ValueError):
        return None


def tracked(
    items: Iterable[Item],
    doing: str,
    unit: str,
    total: int | None = None,
    *,
    done: int = 0,
    note: Callable[[], str] = lambda: "",
) -> Iterator[Item]:
    """Yield the items, and report how many of `total` are done, counting on from `done`."""
    if total is None and isinstance(items, Sized):
        total = done + len(items)
    if _meter is None:
        yield from tqdm(
            items, doing, total, leave=False, disable=None, unit=unit, initial=done, delay=1
        )
        return

    def report(count: int, seconds: float) -> None:
        _reading.words = f"{doing}: {unit} {count:,}" + (f" of {total:,}" if total else "") + note()
        _reading.share = min(count / total, 1) if total else 0
        _reading.seconds_left = None
        if total and count < total and seconds >= SECONDS_TO_MEASURE_A_PACE:
            _reading.seconds_left = (total - count) * seconds / (count - done)
        _write_meter()

    began = reported = monotonic()
    report(done, 0)
    for count, item in enumerate(items, done + 1):
        yield item
        if (now := monotonic()) - reported >= SECONDS_BETWEEN_REPORTS or count == total:
            report(count, now - began)
            reported = now


def log_reuse(computed: int, wanted: int) -> None:
    logger.info("Computed %d and reused %d.", computed, wanted - computed)
    _reading.computed += computed
    _reading.reused += wanted - computed
    _write_meter()


def _write_meter() -> None:
    if _meter:
        with suppress(OSError):  # progress is not worth a job
            _meter.write_text(json.dumps(asdict(_reading)))
