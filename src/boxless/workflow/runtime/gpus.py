"""Which GPU a job computes on. Snakemake counts GPUs, but assigns none."""

import errno
import os
import socket
from collections.abc import Mapping
from contextlib import ExitStack
from itertools import cycle
from pathlib import Path
from typing import Any

from boxless.core.hardware import visible_gpus
from boxless.storage.digests import digest_of


def is_given_a_gpu(resources: Mapping[str, Any]) -> bool:
    """A job gets a GPU through its resource `gpu` or, from Slurm, through `gres`."""
    through_gres = "SLURM_JOB_ID" in os.environ and "gpu" in str(resources.get("gres"))
    return bool(resources.get("gpu")) or through_gres


def take_a_gpu(held: ExitStack) -> None:
    """This job sees only a card that no other job of its folder holds, until `held` closes.

    Where there are more jobs than cards, they share them evenly. The claim is the name of an
    abstract Unix socket, which never listens. It needs no disk with `flock`, it holds on this host
    alone, and Linux drops it however the job dies.
    """
    cards = visible_gpus()
    if len(cards) < 2:
        return
    claim = held.enter_context(socket.socket(socket.AF_UNIX))
    for turn, card in enumerate(cycle(cards)):
        try:
            claim.bind(f"\0boxless-gpu-{digest_of(str(Path.cwd()), card, turn // len(cards))}")
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
        else:
            os.environ["CUDA_VISIBLE_DEVICES"] = card
            return
