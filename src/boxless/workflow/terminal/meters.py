"""How far each running job has come. A job writes a small file, so a cluster's nodes can too."""

import hashlib
import os
from contextlib import suppress
from functools import partialmethod
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(".snakemake/progress")
FOLLOWED = "BOXLESS_FOLLOWED"  # set for the jobs of a run whose terminal reads their meters
SECONDS_BETWEEN_WRITES = 0.5
BAR_FORMAT = "{n}\t{total}\t{remaining_s}\t{desc}\t{unit}\t{postfix}\t"


class Reading(NamedTuple):
    """Of the loop that a job is in."""

    share: float
    seconds_left: float | None
    words: str


class Meter:
    """Stands in for the stream that a job's progress bars draw on."""

    def __init__(self, log: Path) -> None:
        self.path = FOLDER / hashlib.sha256(os.fsencode(log)).hexdigest()[:16]

    def take_over_bars(self) -> None:
        from tqdm import tqdm

        tqdm.__init__ = partialmethod(  # type: ignore[method-assign, assignment]
            tqdm.__init__, file=self, bar_format=BAR_FORMAT, mininterval=SECONDS_BETWEEN_WRITES
        )

    def write(self, drawn: str) -> None:
        if "\t" in drawn:  # the rest moves the cursor
            with suppress(OSError):  # progress is not worth a job
                self.path.write_text(drawn.lstrip("\r"), encoding="utf-8", errors="replace")

    def flush(self) -> None:
        pass

    def read(self) -> Reading | None:
        """None before the first loop, and in the midst of a write."""
        try:
            count, total, left, doing, unit, note, _ = self.path.read_text("utf-8").split("\t")
            done, whole = float(count), 0 if total == "None" else float(total)
        except (OSError, ValueError):
            return None
        counted = f"{done:,.0f}" + (f" of {whole:,.0f}" if whole else "") + note
        counted = counted if unit == "it" else f"{unit} {counted}"  # tqdm's word for no unit
        words = f"{doing.lower()}: {counted}" if doing else counted
        if not (whole and done):
            return Reading(0, None, words)
        return Reading(min(done / whole, 1), float(left), words)

    def clear(self) -> None:
        self.path.unlink(missing_ok=True)


def is_followed() -> bool:
    return FOLLOWED in os.environ


def follow_jobs() -> None:
    """Have the jobs that start from now on write meters, and leave their faults to the ending."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    os.environ[FOLLOWED] = "1"
