"""The cores, memory and GPUs at hand, found without importing torch."""

import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

import psutil


def real_cores() -> int:
    """Hyperthreads and cores that this process may not use only slow tensor work down."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(count for count in (allowed, psutil.cpu_count(logical=False)) if count)


def memory_mb() -> int:
    """The machine's, or less within a container or a Slurm allocation."""
    limits = [psutil.virtual_memory().total // 10**6, os.environ.get("SLURM_MEM_PER_NODE")]
    if (container := Path("/sys/fs/cgroup/memory.max")).is_file():
        limits.append(container.read_text().strip()[:-6])  # bytes, or "max"
    return min(int(limit) for limit in limits if limit and int(limit))


@cache
def cluster_has_gpus() -> bool:
    """Of a cluster other than Slurm's, assume so."""
    if not shutil.which("sinfo"):
        return True
    answer = subprocess.run(
        ["sinfo", "-h", "-o", "%G"], capture_output=True, text=True, check=False
    )
    return "gpu" in answer.stdout or answer.returncode != 0


@cache
def visible_gpus() -> list[str]:
    """The cards' names, as CUDA_VISIBLE_DEVICES takes them."""
    if (chosen := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [card for card in chosen.split(",") if card and card != "-1"]
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    answer = subprocess.run(query, capture_output=True, text=True, check=False)
    return answer.stdout.split() if answer.returncode == 0 else []
