"""Setting up a run of Snakemake."""

import atexit
import os
import sys
from functools import partial
from pathlib import Path
from typing import Any

from snakemake.io import IOFile

from boxless.core.errors import BoxlessError
from boxless.core.hardware import memory_mb, real_cores, visible_gpus
from boxless.core.settings import without_braces
from boxless.storage.digests import Digests
from boxless.workflow.adoption import adopt_caches
from boxless.workflow.config import Config
from boxless.workflow.installation import WORKFLOW_ROOT
from boxless.workflow.job_components import requirements_of
from boxless.workflow.keeping import forget
from boxless.workflow.locks import claim_folder, failures
from boxless.workflow.plan import plain_errors
from boxless.workflow.records import RECORDS, link_job_records
from boxless.workflow.terminal.handler import LogHandler
from boxless.workflow.terminal.outline import outline_of


@plain_errors()
def load_config(workflow: Any) -> Config:
    try:
        without_braces(WORKFLOW_ROOT)
    except ValueError:
        raise BoxlessError(
            f"boxless lies in {WORKFLOW_ROOT}, and Snakemake cannot run a workflow whose own path "
            "has braces. Move it."
        ) from None
    config = Config.load(map(Path, workflow.configfiles), workflow.config)
    workflow.config["plugins"] = config.values.plugins  # for the jobs to import
    return config


@plain_errors()
def take_over(workflow: Any, digests: Digests) -> None:
    """Clear what a killed run left. On a cluster's node, each job reads the Snakefile too."""
    if not workflow.is_main_process:
        return
    link_job_records(create=False)
    if not workflow.output_settings.dryrun:
        claim_folder()
        atexit.register(lambda: digests.save(merging=True) if RECORDS.is_dir() else None)


def fit_to_machine(workflow: Any) -> None:
    """Keep a local run within the real cores, whatever --cores says, the memory and the GPUs."""
    # The executor is not known yet. As for Snakemake's scheduler, a count of nodes means a cluster.
    if workflow.is_main_process and workflow.resource_settings.nodes is None:
        totals = {"real_cores": real_cores(), "mem_mb": memory_mb(), "gpu": len(visible_gpus())}
        for name, total in totals.items():
            if total and name not in workflow.global_resources:
                workflow.register_resource(name, total)
        if workflow.global_resources.get("gpu").value == 0:
            os.environ["CUDA_VISIBLE_DEVICES"] = ""  # or jobs would use a card unasked
    if (source := WORKFLOW_ROOT / "src").is_dir():
        # A conda environment holds the dependencies alone.
        os.environ["PYTHONPATH"] = os.pathsep.join(
            filter(None, [str(source), os.environ.get("PYTHONPATH")])
        )


def inform_terminal(config: Config, workflow: Any) -> None:
    """Snakemake tells a logger of no job that is up to date, and of no target."""
    if terminal := _terminal(workflow):
        terminal.outline = partial(outline_of, config, workflow)


@plain_errors()
def start(config: Config, workflow: Any, digests: Digests) -> None:
    """Before the first job: find every model that a later one will load, and see to kept work."""
    jobs = list(workflow.dag.needrun_jobs())  # no public interface lists them
    needed = {each for job in jobs for each in requirements_of(config, job.name, **job.wildcards)}
    for requirement in sorted(needed, key=lambda requirement: requirement.setting):
        requirement.check()
    link_job_records(create=True)
    for dataset in {job.wildcards.get("dataset") for job in jobs} - {None}:
        adopt_caches(config, dataset, lambda at: workflow.persistence.metadata(IOFile(at)), digests)

    asked = workflow.dag_settings
    for job in (job for job in jobs if job.output):
        is_named = not {job.name, *job.output}.isdisjoint(asked.forcerun)
        if asked.forceall or is_named or (asked.forcetargets and job in workflow.dag.targetjobs):
            forget(Path(job.output[0]))

    only_marks_jobs = workflow.touch or workflow.remote_execution_settings.immediate_submit
    if (terminal := _terminal(workflow)) and not only_marks_jobs:
        terminal.begin(workflow)


def fail(workflow: Any) -> None:
    """See that the run ends with what its failed jobs said."""
    if (terminal := _terminal(workflow)) and terminal.run:
        terminal.run.has_failed = True
    else:
        print(failures(), file=sys.stderr)


def _terminal(workflow: Any) -> LogHandler | None:
    handlers = workflow.logger_manager.get_log_handlers()
    return next((handler for handler in handlers if isinstance(handler, LogHandler)), None)
