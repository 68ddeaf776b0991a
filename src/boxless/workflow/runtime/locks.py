"""What Snakemake lacks: telling a killed run's lock from a live one's, and ending orphaned jobs.

Each run holds an `flock` on a record of its own, which the kernel drops however the run dies.
Its jobs write there why they failed.
"""

import atexit
import fcntl
import json
import os
import secrets
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path
from threading import Thread

from boxless.storage.atomic import atomic_path

# Apart, since any run that ends removes the whole folder of locks.
LOCKS, RECORDS = Path(".snakemake/locks"), Path(".snakemake/runs")
RUN_VARIABLE = "BOXLESS_RUN"  # gives jobs the name of their run's record
WATCH_SECONDS = 0.5


def claim_folder() -> None:
    """Record this run, and clear the locks if only dead runs can own them."""
    # Listed before the records: a run makes its record first, so each lock's owner is seen.
    locks = list(LOCKS.glob("*.lock"))
    own = RECORDS.absolute() / f"run-{os.getpid()}-{secrets.token_hex(4)}@{socket.gethostname()}"
    with atomic_path(own) as partial, suppress(OSError):  # some disks have no flock
        fcntl.flock(os.open(partial, os.O_RDWR | os.O_CREAT, 0o666), fcntl.LOCK_EX)
    atexit.register(own.unlink, missing_ok=True)
    os.environ[RUN_VARIABLE] = own.name

    others = {r: _is_alive(r) for r in RECORDS.glob("run-*") if r.name != own.name}
    doubted = "--unlock" not in sys.argv
    alive = {r: known for r, known in others.items() if known or (known is None and doubted)}
    if others and not alive:
        for path in (*locks, *others):
            path.unlink(missing_ok=True)
        print("boxless: the last run here was killed. Its lock is cleared.", file=sys.stderr)
    for record, known in alive.items() if locks else ():
        run = f"process {record.name.split('-')[1]} on {record.name.partition('@')[2]}"
        advice = "Its lock stays." if known else "If it was killed, use `boxless run --unlock`."
        verb = "is" if known else "may be"
        print(
            f"boxless: another run {verb} at work in this folder ({run}). {advice}", file=sys.stderr
        )


def another_run_may_be_alive() -> bool:
    return any(_is_alive(record) is not False for record in RECORDS.glob("run-*"))


def watch_the_run() -> None:
    """End this job when its run is gone, before it collides with the run that resumes its work."""

    def stop_if_orphaned() -> None:
        if (name := os.environ.get(RUN_VARIABLE)) and _is_alive(RECORDS / name) is False:
            with suppress(OSError):  # the terminal may be gone too
                print("boxless: this job stops, as its run has ended.", file=sys.stderr, flush=True)
            os._exit(1)

    def watch() -> None:
        while True:
            time.sleep(WATCH_SECONDS)
            with suppress(OSError):  # a shared disk may fail for a moment
                stop_if_orphaned()

    stop_if_orphaned()
    Thread(target=watch, daemon=True).start()


def record_outcome(log: Path, fault: str) -> bool:
    """Returns whether it could. An empty `fault` clears that of an earlier attempt."""
    if name := os.environ.get(RUN_VARIABLE):
        with (
            suppress(OSError),
            os.fdopen(os.open(RECORDS / name, os.O_WRONLY | os.O_APPEND), "w") as record,
        ):
            record.write(json.dumps([str(log), fault]) + "\n")
            record.flush()
            return True
    return False


def failures() -> str:
    """What this run's failed jobs said, since Snakemake's own account buries it."""
    outcomes: dict[str, str] = {}
    for line in (RECORDS / os.environ[RUN_VARIABLE]).read_text().splitlines():
        with suppress(ValueError):  # the disk may have been full
            outcomes.update([json.loads(line)])
    logs = {fault: log for log, fault in outcomes.items() if fault}
    return "\n".join(f"\nboxless: {fault}\n(from {log})" for fault, log in logs.items())


def _is_alive(record: Path) -> bool | None:
    """None if that cannot be known: a shared disk may not show another host's lock."""
    try:
        with record.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except OSError:
        return None if record.exists() else False
    return False if record.name.partition("@")[2] == socket.gethostname() else None
