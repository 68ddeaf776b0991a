"""The frame around every script: its files as paths, its log, its GPU and its errors."""

import fcntl
import gc
import logging
import os
import shutil
import sys
import time
import traceback
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, TypeVar, cast

from boxless.core.components import load_plugins
from boxless.core.errors import BoxlessError
from boxless.core.hardware import visible_gpus
from boxless.storage.atomic import discard_partials
from boxless.workflow.locks import record_outcome, watch_the_run
from boxless.workflow.progress import progress_folder

if TYPE_CHECKING:
    import torch

logger = logging.getLogger("boxless")
Paths = TypeVar("Paths")

# Scripts import this before torch, whose import spends a quarter of its time collecting garbage.
gc.set_threshold(100_000)


@dataclass(frozen=True)
class Job:
    input: SimpleNamespace  # a Path or a list of them for each name in the rule
    output: SimpleNamespace
    wildcards: SimpleNamespace
    settings: Any
    threads: int
    progress: Path  # a folder, not yet made, that outlives the job unless it succeeds
    given_gpu: bool

    @cached_property
    def device(self) -> "torch.device":
        from boxless.core.devices import best_device, device_name, usable_gpu

        device = usable_gpu() if self.given_gpu else best_device()
        logger.info("Computing on %s.", device_name(device))
        return device

    def files(self, stages: Iterable[str]) -> dict[str, Any]:
        """The inputs that a component declared, each under its name."""
        names = (stage.rpartition("/")[2] for stage in stages)
        return {name: getattr(self.input, name) for name in names}

    def inputs(self, kind: type[Paths]) -> Paths:
        """A dataclass of paths, from the inputs that are named like its fields."""
        names = [field.name for field in fields(cast(Any, kind)) if hasattr(self.input, field.name)]
        return kind(**self.files(names))


@contextmanager
def running(snakemake: Any) -> Iterator[Job]:
    gc.freeze()  # no later collection need look at the modules
    watch_the_run()
    _log_to(Path(snakemake.log[0]))
    for output in map(Path, snakemake.output):
        discard_partials(output.parent, {output.name})
    job = Job(
        input=_paths(snakemake.input),
        output=_paths(snakemake.output),
        wildcards=SimpleNamespace(**dict(snakemake.wildcards.items())),
        settings=snakemake.params.get("settings"),
        threads=snakemake.threads,
        given_gpu=bool(snakemake.resources.get("gpu")),
        progress=progress_folder(
            Path([*snakemake.output, *snakemake.log][0]),
            dict(snakemake.params.items()),
            map(Path, snakemake.input),
        ),
    )
    fault = ""
    try:
        load_plugins(snakemake.config.get("plugins", ()))
        with ExitStack() as held:
            if job.given_gpu:
                _take_a_card(held)
            yield job
        logger.info("Done in %.1f s of CPU time.", time.process_time())
        shutil.rmtree(job.progress, ignore_errors=True)
    except (BoxlessError, OSError) as error:
        fault = str(error)
    except Exception:
        fault = f"{snakemake.rule} failed\n{traceback.format_exc()}"
    record_outcome(Path(snakemake.log[0]), fault)
    if fault:
        logger.error("%s", fault)
        sys.exit(1)


def _paths(files: Any) -> SimpleNamespace:
    named = {
        name: Path(value) if isinstance(value, str) else [Path(item) for item in value]
        for name, value in files.items()
    }
    return SimpleNamespace(**named)


def _log_to(path: Path) -> None:
    """Everything goes to the rule's log, and warnings to the terminal too."""
    file = logging.FileHandler(path, mode="w", encoding="utf-8")
    file.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    terminal = logging.StreamHandler()
    terminal.setLevel(logging.WARNING)
    logger.handlers = [file, terminal]
    logger.propagate = False
    logger.setLevel(logging.INFO)


def _take_a_card(held: ExitStack) -> None:
    """Snakemake counts GPUs but assigns none, so local jobs each lock one."""
    cards = visible_gpus()
    for position, card in enumerate(cards if len(cards) > 1 else ()):
        path = Path(".snakemake", f"gpu-{position}.lock")
        lock = held.enter_context(path.open("w"))
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            continue
        os.environ["CUDA_VISIBLE_DEVICES"] = card
        return
