"""The cores and GPUs of this machine, found without importing torch."""

import os
import shutil
import subprocess
from functools import cache

import psutil


def real_cores() -> int:
    """Hyperthreads and cores that this process may not use only slow tensor work down."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(count for count in (allowed, psutil.cpu_count(logical=False)) if count)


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
