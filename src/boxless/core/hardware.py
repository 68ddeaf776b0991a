"""This module finds the cores, memory and GPUs at hand, without importing torch."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from subprocess import DEVNULL, CalledProcessError, check_output

import psutil


def real_cores() -> int:
    """Hyperthreads and cores that this process may not use only slow tensor work down."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(count for count in (allowed, psutil.cpu_count(logical=False)) if count)


def memory_mb() -> int:
    """The result is the machine's memory, or less within a container or a Slurm allocation."""
    limits = [psutil.virtual_memory().total // 10**6, os.environ.get("SLURM_MEM_PER_NODE")]
    if (container := Path("/sys/fs/cgroup/memory.max")).is_file():
        limits.append(container.read_text().strip()[:-6])  # bytes, or "max"
    return min(int(limit) for limit in limits if limit and int(limit))


def gpu_partitions() -> list[str] | None:
    """It lists Slurm's live partitions with GPUs, the default first, or is None without Slurm."""
    if (rows := _partition_rows()) is None:
        return None
    names = [name for name, state, gres in rows if state == "up" and "gpu" in gres]
    return [name.rstrip("*") for name in sorted(names, key=lambda name: not name.endswith("*"))]


def lacks_gpus(partitions: str) -> bool:
    """Slurm lists each of these comma-separated partitions, and shows a GPU in none of them."""
    names = set(partitions.split(","))
    rows = [row for row in _partition_rows() or () if row[0].rstrip("*") in names]
    is_listed = names == {name.rstrip("*") for name, _, _ in rows}
    return is_listed and not any("gpu" in gres for _, _, gres in rows)


@cache
def _partition_rows() -> list[tuple[str, str, str]] | None:
    """Each kind of node gives its partition's name (the default has a *), state and resources."""
    query = ["sinfo", "--noheader", "--format=%P %a %G"]
    with suppress(OSError, CalledProcessError):
        rows = map(str.split, check_output(query, stderr=DEVNULL, text=True).splitlines())
        return [(name, state, " ".join(gres)) for name, state, *gres in rows]
    return None


@cache
def visible_gpus() -> list[str]:
    """The result has the cards' names, as CUDA_VISIBLE_DEVICES takes them."""
    if (chosen := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [card for card in chosen.split(",") if card and card != "-1"]
    query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    with suppress(OSError, CalledProcessError):
        return check_output(query, stderr=DEVNULL, text=True).split()
    return []
