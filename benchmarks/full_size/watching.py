"""The CPU time and peak memory of each job of a real run. It needs Linux's /proc."""

import re
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

SECONDS_BETWEEN_SAMPLES = 0.05


@dataclass
class Usage:
    job: str
    cpu_seconds: float = 0
    peak_mb: float = 0  # anonymous memory: mapped files can be evicted, and do not count
    wall_seconds: float = 0


def watched_run(folder: Path, *arguments: str, stop_after: float | None = None) -> list[Usage]:
    """The jobs of `boxless run`, then the whole. `stop_after` ends a job at that CPU time."""
    command = [Path(sys.executable).with_name("boxless"), "run", "--cores=1", *arguments]
    command += ["--rerun-triggers", "mtime"]  # what stands in for a job's work has no receipt
    jobs: dict[int, Usage] = {}
    started, stopped = time.monotonic(), False
    with (folder / "run.log").open("w") as log:
        run = psutil.Popen(command, cwd=folder, stdout=log, stderr=subprocess.STDOUT)
    whole = Usage("all")
    while run.poll() is None:
        with suppress(psutil.Error, OSError):  # a job may end while it is looked at
            whole.cpu_seconds = sum(run.cpu_times()[:4])
            for process in _children(run):
                if script := re.search(r"\.(\w+)\.py$", "".join(process.cmdline()[-1:])):
                    usage = jobs.setdefault(process.pid, Usage(script[1]))
                    _sample(process, usage)
                    if stop_after and usage.cpu_seconds > stop_after:
                        stopped = True
                        process.terminate()
        time.sleep(SECONDS_BETWEEN_SAMPLES)
    if run.returncode and not stopped:
        sys.exit((folder / "run.log").read_text())
    whole.wall_seconds = time.monotonic() - started
    return [*jobs.values(), whole]


def _children(run: psutil.Process) -> list[psutil.Process]:
    """Cheaper than psutil's own way, which reads every process of the machine."""
    lists = Path(f"/proc/{run.pid}/task").glob("*/children")
    return [psutil.Process(int(pid)) for file in lists for pid in file.read_text().split()]


def _sample(process: psutil.Process, usage: Usage) -> None:
    memory = process.memory_info()
    usage.peak_mb = max(usage.peak_mb, (memory.rss - memory.shared) / 1e6)
    usage.cpu_seconds = sum(process.cpu_times()[:2])
    usage.wall_seconds = time.time() - process.create_time()
