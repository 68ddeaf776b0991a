"""The frame around every script: its files as paths, its log, GPU, kept work and errors."""

import gc
import logging
import os
import sys
import time
import traceback
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, TypeVar, cast

from boxless.core.components import load_plugins
from boxless.core.errors import BoxlessError
from boxless.core.hub import pinned
from boxless.core.progress import report_to
from boxless.storage.arrays import MANIFEST, note_maker
from boxless.storage.atomic import discard_partials
from boxless.storage.digests import Digests, digest_of
from boxless.storage.kept import Store
from boxless.training.curves import curves_in
from boxless.workflow.runtime.gpus import is_given_a_gpu, take_a_gpu
from boxless.workflow.runtime.keeping import drop_progress, progress_folder, store_of
from boxless.workflow.runtime.locks import record_outcome, watch_the_run
from boxless.workflow.runtime.receipts import DIGESTS, Receipt, request_of
from boxless.workflow.terminal import FOLLOWED
from boxless.workflow.terminal.progress import meter_of

if TYPE_CHECKING:
    import torch

logger = logging.getLogger("boxless")
Paths = TypeVar("Paths")

# Scripts import this before torch, whose import spends a quarter of its time collecting garbage.
gc.set_threshold(100_000)


class _KeptError(Exception):
    """Leaves a script whose outputs are in place."""


@dataclass(frozen=True)
class Job:
    input: SimpleNamespace  # a Path or a list of them for each name in the rule
    output: SimpleNamespace
    wildcards: SimpleNamespace
    settings: Any
    threads: int
    given_gpu: bool
    store: Store
    first_output: Path

    @cached_property
    def progress(self) -> Path:
        """A folder for checkpoints, not yet made, that outlives the job unless it succeeds."""
        key = digest_of(self.store.keys or self._key(), self.store.origins)
        folder = progress_folder(self.first_output, key)
        drop_progress(self.first_output, but=folder)
        return folder

    def skip_if_kept(self, **digests: str) -> None:
        """End here with the last run's outputs, if that had the same settings and inputs.

        `digests` stand in for inputs of which only a part is used.
        """
        if self.store.restore({self.store.owner: self._key(**digests)}, vars(self.output)):
            raise _KeptError

    def _key(self, **digests: str) -> str:
        for name, paths in vars(self.input).items():
            if name not in digests:
                listed = paths if isinstance(paths, list) else [paths]
                digests[name] = digest_of(*map(self.store.digest, listed))
        return self.store.key(digests)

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
    log = Path(snakemake.log[0])
    _log_to(log)
    logger.info("Running in the environment %s", sys.prefix)
    report_to(meter_of(log))
    for output in map(Path, snakemake.output):
        discard_partials(output.parent, {output.name})
    fault = ""
    try:
        load_plugins(snakemake.config.get("plugins", ()))
        with pinned(snakemake.config.get("revisions", {})):
            digests = Digests(DIGESTS)
            job = _job_of(snakemake, digests)
            with ExitStack() as held, suppress(_KeptError), curves_in(log.with_suffix("")):
                if job.given_gpu:
                    take_a_gpu(held)
                yield job
            _finish(job, snakemake, digests)
        logger.info("Done in %.1f s of CPU time.", time.process_time())
    except (BoxlessError, OSError) as error:
        fault = str(error)
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception:
        fault = f"{snakemake.rule} failed\n{traceback.format_exc()}"
    is_recorded = record_outcome(log, fault)
    if fault:
        logger.error("%s", fault, extra={"ends_the_run": is_recorded and FOLLOWED in os.environ})
        sys.exit(1)


def _job_of(snakemake: Any, digests: Digests) -> Job:
    first, params = Path(snakemake.output[0]), snakemake.params
    settings, own = params.get("settings"), params.get("user_files", {})
    for path in snakemake.input:
        digests(path)  # now, so that an edit made while the job runs is noticed later
    return Job(
        input=_paths(snakemake.input),
        output=_paths(snakemake.output),
        wildcards=SimpleNamespace(**dict(snakemake.wildcards.items())),
        settings=settings,
        threads=snakemake.threads,
        given_gpu=is_given_a_gpu(snakemake.resources),
        store=store_of(first, params.version, settings, own, digests),
        first_output=first,
    )


def _finish(job: Job, snakemake: Any, digests: Digests) -> None:
    """Keep the outputs for later runs, and say what made them."""
    made_by = {
        "rule": snakemake.rule,
        "version": job.store.version,
        "settings": job.settings,
        "origins": job.store.origins,
    }
    for output in map(Path, snakemake.output):
        if (output / MANIFEST).is_file():
            note_maker(output, made_by)
    job.store.keep(vars(job.output))
    for output in snakemake.output:
        digests(output)
    request = request_of(snakemake.params, snakemake.input)
    Receipt(**made_by, request=request, files=digests.given).write(job.first_output)
    digests.save()
    drop_progress(job.first_output)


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
    terminal.addFilter(lambda record: not getattr(record, "ends_the_run", False))  # said once
    logger.handlers = [file, terminal]
    logger.propagate = False
    logger.setLevel(logging.INFO)
