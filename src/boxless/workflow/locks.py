"""Telling a killed run from a live one, which Snakemake's locks cannot.

Each run holds an `flock` on a record of its own, which the kernel drops however the run dies.
A shared disk may not show that to other hosts, so the run also touches its record, and other
hosts wait for a long silence.
"""

import atexit
import fcntl
import os
import secrets
import socket
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Thread

from boxless.storage.atomic import atomic_path

# Apart, since any run that ends removes the whole folder of locks.
LOCKS, RECORDS = Path(".snakemake/locks"), Path(".snakemake/runs")
RUN_VARIABLE = "BOXLESS_RUN"  # gives jobs the name of their run's record
HEARTBEAT_SECONDS, SILENCE_SECONDS = 10, 300
WATCH_SECONDS = 0.5


def claim_folder() -> None:
    """Record this run, and clear the locks if only dead runs can own them."""
    # Listed before the records: a run makes its record first, so each lock's owner is seen.
    locks = list(LOCKS.glob("*.lock"))
    own = _record_this_run()
    now = own.stat().st_mtime  # the disk's clock, since hosts' clocks differ
    others = [record for record in RECORDS.glob("run-*") if record.name != own.name]
    alive = [record for record in others if not _is_dead(record, now)]
    if others and not alive:
        for path in (*locks, *others):
            path.unlink(missing_ok=True)
        print("boxless: the last run here was killed. Its lock is cleared.", file=sys.stderr)
    for record in alive if locks else ():
        print(f"boxless: {_account_of(record)}", file=sys.stderr)


def stop_if_orphaned() -> None:
    """End a job whose run is gone, before it collides with the run that resumes its work."""
    name = os.environ.get(RUN_VARIABLE)
    if name and _has_ended(RECORDS / name):
        with suppress(OSError):  # the terminal may be gone too
            print("boxless: this job stops, since its run has ended.", file=sys.stderr, flush=True)
        os._exit(1)


def watch_the_run() -> None:
    stop_if_orphaned()
    _repeat(stop_if_orphaned, WATCH_SECONDS)


def _record_this_run() -> Path:
    name = f"run-{os.getpid()}-{secrets.token_hex(4)}@{socket.gethostname()}"
    record = RECORDS.absolute() / name
    with atomic_path(record) as partial, suppress(OSError):  # some disks have no flock
        fcntl.flock(os.open(partial, os.O_RDWR | os.O_CREAT, 0o666), fcntl.LOCK_EX)
    atexit.register(record.unlink, missing_ok=True)
    _repeat(lambda: os.utime(record), HEARTBEAT_SECONDS)
    os.environ[RUN_VARIABLE] = name
    return record


def _is_dead(record: Path, now: float) -> bool:
    try:
        silent = now - record.stat().st_mtime > SILENCE_SECONDS
    except FileNotFoundError:  # it has just finished
        return True
    given_up = silent or "--unlock" in sys.argv
    return _has_ended(record) or (given_up and not _is_held(record))


def _has_ended(record: Path) -> bool:
    """For certain: the record is gone, or it is this host's and nobody holds it."""
    return not record.exists() or (_is_local(record) and _is_held(record) is False)


def _is_local(record: Path) -> bool:
    return record.name.partition("@")[2] == socket.gethostname()


def _is_held(record: Path) -> bool | None:
    """None if the disk cannot say."""
    try:
        with record.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except OSError:
        return None
    return False


def _account_of(record: Path) -> str:
    run = f"process {record.name.split('-')[1]} on {record.name.partition('@')[2]}"
    if _is_held(record):
        return f"another run is at work in this folder ({run}). Its lock stays."
    return (
        f"another run may be at work in this folder ({run}). If it was killed, wait until it has "
        f"been silent for {SILENCE_SECONDS // 60} minutes, or use `boxless run --unlock`."
    )


def _repeat(action: Callable[[], None], seconds: float) -> None:
    def loop() -> None:
        while True:
            time.sleep(seconds)
            with suppress(OSError):  # a shared disk may fail for a moment
                action()

    Thread(target=loop, daemon=True).start()
