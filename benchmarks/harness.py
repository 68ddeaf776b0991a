"""What the stages share: a clock, a check and a result."""

import resource
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch

T = TypeVar("T")
TIMED_ROUNDS = 7


@dataclass(frozen=True)
class Bench:
    """What a stage's `measure` is given."""

    device: torch.device
    scratch: Path  # an empty folder, deleted afterwards
    small: bool  # reduced sizes, which try the code and say nothing of its speed


@dataclass(frozen=True)
class Result:
    stage: str
    baseline_seconds: float
    seconds: float
    device: str
    agreement: str  # how the two results compare

    @property
    def ratio(self) -> float:
        return self.baseline_seconds / self.seconds


def timed(work: Callable[[], T], device: torch.device | None = None) -> tuple[float, T]:
    """Seconds and result. On a CPU these are CPU seconds, which other programs barely affect."""
    on_gpu = device is not None and device.type == "cuda"
    if on_gpu:
        work()  # the first call loads kernels and chooses algorithms
    clock = _gpu_clock if on_gpu else _cpu_clock
    start = clock()
    result = work()
    return clock() - start, result


def in_turns(works: list[Callable[[], object]], device: torch.device) -> list[float]:
    """Median seconds. A machine's speed drifts by more than a goal's margin, hence the turns."""
    rounds = [[timed(work, device)[0] for work in works] for _ in range(1 + TIMED_ROUNDS)]
    return np.median(rounds[1:], axis=0).tolist()  # the first fills caches and optimizers' state


def require(agree: bool, fault: str) -> None:
    """A ratio means nothing unless both sides gave the same answer."""
    if not agree:
        raise SystemExit(f"The baseline and boxless disagree: {fault}")


def _cpu_clock() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def _gpu_clock() -> float:
    torch.cuda.synchronize()
    return time.perf_counter()
