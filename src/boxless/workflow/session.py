"""Setting up a run of Snakemake, and its first and last words."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from boxless.core.errors import BoxlessError
from boxless.core.hardware import memory_mb, real_cores, visible_gpus
from boxless.core.settings import without_braces
from boxless.scene_graphs.settings import text_encoder
from boxless.workflow.config import Config
from boxless.workflow.installation import WORKFLOW_ROOT
from boxless.workflow.locks import claim_folder, stop_if_orphaned


@contextmanager
def plain_errors() -> Iterator[None]:
    """Snakemake wraps any Exception in a traceback, but lets an exit through."""
    try:
        yield
    except BoxlessError as error:
        raise SystemExit(f"boxless: {error}") from None


@plain_errors()
def load_config(workflow: Any) -> Config:
    try:
        without_braces(WORKFLOW_ROOT)
    except ValueError:
        raise BoxlessError(
            f"boxless lies in {WORKFLOW_ROOT}, and Snakemake cannot run a workflow whose own path "
            "has braces. Move it."
        ) from None
    return Config.load(map(Path, workflow.configfiles), workflow.config)


@plain_errors()
def take_over(workflow: Any) -> None:
    """Clear what a killed run left. On a cluster's node, each job reads the Snakefile too."""
    if not workflow.is_main_process:
        stop_if_orphaned()
    elif not workflow.output_settings.dryrun:
        claim_folder()


def fit_to_machine(workflow: Any) -> None:
    """Keep a local run within the real cores, whatever --cores says, the memory and the GPUs."""
    # The executor is not known yet. As for Snakemake's scheduler, a count of nodes means a cluster.
    if workflow.is_main_process and workflow.resource_settings.nodes is None:
        workflow.register_resource("_cores", min(workflow._cores or 1, real_cores()))
        for name, total in {"mem_mb": memory_mb(), "gpu": len(visible_gpus())}.items():
            if total and name not in workflow.global_resources:
                workflow.register_resource(name, total)
        if workflow.global_resources.get("gpu").value == 0:
            os.environ["CUDA_VISIBLE_DEVICES"] = ""  # or jobs would use a card unasked
    if (source := WORKFLOW_ROOT / "src").is_dir():
        # A conda environment holds the dependencies alone.
        os.environ["PYTHONPATH"] = os.pathsep.join(
            filter(None, [str(source), os.environ.get("PYTHONPATH")])
        )


@plain_errors()
def check_models(config: Config, workflow: Any) -> None:
    """Before the first job starts, find every model that a later one will load."""
    needed = set()
    for job in workflow.dag.needrun_jobs():
        names = job.wildcards
        if job.name == "proposals":
            needed.update(config.detector_requirements(names.dataset, names.detector))
        elif job.name == "grounding":
            needed.update(config.matcher(names.matcher).requirements(f"matchers.{names.matcher}"))
        elif job.name == "feature_maps":
            backbone = config.localizer(names.localizer).backbone
            needed.update(backbone.requirements(f"localizers.{names.localizer}.backbone"))
        elif job.name == "class_embeddings" and names.kind == "text_encoder":
            needed.add(text_encoder(config.values.text_encoder))
    for requirement in sorted(needed, key=lambda requirement: requirement.setting):
        requirement.check()


def failures(snakemake_logs: list[str]) -> str:
    """What the failed jobs said, since Snakemake's own account buries it."""
    account = "".join(Path(log).read_text(encoding="utf-8") for log in snakemake_logs)
    logs = dict.fromkeys(map(Path, re.findall(r"log: (\S+) \(check log", account)))
    messages = {
        log.read_text(encoding="utf-8").partition(" ERROR ")[2].strip(): log
        for log in logs
        if log.is_file()
    }
    return "\n".join(f"\nboxless: {text}\n(from {log})" for text, log in messages.items() if text)
