"""Setting up a run of Snakemake."""

import atexit
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from snakemake.io import IOFile
from snakemake.persistence import ParamsChange, PersistenceBase

from boxless.config.configuration import Config
from boxless.core.errors import BoxlessError
from boxless.core.hardware import memory_mb, real_cores, visible_gpus
from boxless.core.hub import pinned
from boxless.core.installation import WORKFLOW_ROOT
from boxless.core.requirements import required_revisions
from boxless.core.settings import without_braces
from boxless.storage.digests import Digests
from boxless.workflow.migrations import adopt_caches, restore_snakemakes_records
from boxless.workflow.runtime.directives import add_to_each_rule, asking, plain_errors, stage_of
from boxless.workflow.runtime.keeping import forget
from boxless.workflow.runtime.locks import claim_folder, failures
from boxless.workflow.runtime.origins import news_of
from boxless.workflow.runtime.receipts import DIGESTS, Inspector, note_run, receipt_of, request_of
from boxless.workflow.runtime.user_files import UserFiles
from boxless.workflow.stages.stage import Stage
from boxless.workflow.terminal.handler import LogHandler
from boxless.workflow.terminal.outline import outline_of


@plain_errors()
def set_up(workflow: Any) -> tuple[Config, Digests, Callable[[type[Stage]], Any]]:
    """Prepare for the rules. The function that is returned gives a stage's input function."""
    config, user_files = _load_config(workflow), UserFiles()
    _take_over(workflow, user_files.digests)
    _judge_by_receipts(config, user_files.digests)
    _fit_to_machine(workflow)
    # Or conda puts a job's environment where the active one is in PATH, which may be behind .venv.
    os.environ.pop("CONDA_SHLVL", None)
    # Snakemake tells a logger of no job that is up to date, and of no target.
    if terminal := _terminal(workflow):
        terminal.outline = partial(outline_of, config, workflow)
    add_to_each_rule(config, workflow, user_files)
    return config, user_files.digests, lambda stage: asking(config, stage, stage.inputs)


def _load_config(workflow: Any) -> Config:
    try:
        without_braces(WORKFLOW_ROOT)
    except ValueError:
        raise BoxlessError(
            f"boxless lies in {WORKFLOW_ROOT}, and Snakemake cannot run a workflow whose own path "
            "has braces. Move it."
        ) from None
    config = Config.load(map(Path, workflow.configfiles), workflow.config)
    workflow.config["plugins"] = config.values.plugins  # for the jobs to import
    workflow.config["revisions"] = config.values.revisions
    return config


def _take_over(workflow: Any, digests: Digests) -> None:
    """Clear what a killed run left. On a cluster's node, each job reads the Snakefile too."""
    if not workflow.is_main_process:
        return
    restore_snakemakes_records()
    if not workflow.output_settings.dryrun:
        claim_folder()
        atexit.register(_leave_notes, workflow, digests)


def _leave_notes(workflow: Any, digests: Digests) -> None:
    if DIGESTS.parents[1].is_dir():  # a refused run leaves no folder of results
        digests.save(merging=True)
        if workflow.dag and workflow.execution_settings:  # a run, though it may have had no job
            note_run(workflow.dag.jobs)


@dataclass
class _Stale(ParamsChange):  # type: ignore[misc]
    reason: str = ""

    def __bool__(self) -> bool:
        return bool(self.reason)

    def __str__(self) -> str:
        return self.reason


def _judge_by_receipts(config: Config, digests: Digests) -> None:
    """Answer from the receipts when Snakemake asks whether a job's params have changed.

    Snakemake has no public way to say that a result is stale, which is why its version is capped.
    """
    inspector = Inspector(digests)

    usual_answer = PersistenceBase.params_changed

    def params_changed(persistence: Any, job: Any, file: Any = None) -> ParamsChange:
        if not _stage_of(job):
            return usual_answer(persistence, job, file)
        with pinned(config.values.revisions):
            request = request_of(job.params, job.input)
            reason = inspector.why_stale(request, list(map(Path, job.output)))
        return _Stale(files=set(job.output), reason=reason)

    PersistenceBase.params_changed = params_changed
    PersistenceBase.has_metadata = lambda *_: True
    PersistenceBase.has_outdated_metadata = lambda *_: False


def _stage_of(job: Any) -> type[Stage] | None:
    return stage_of(job.name, job.rule.snakefile) if job.is_script else None


def _fit_to_machine(workflow: Any) -> None:
    """Keep a local run within the real cores, whatever --cores says, the memory and the GPUs."""
    # The executor is not known yet. As for Snakemake's scheduler, a count of nodes means a cluster.
    if workflow.is_main_process and workflow.resource_settings.nodes is None:
        totals = {"real_cores": real_cores(), "mem_mb": memory_mb(), "gpu": len(visible_gpus())}
        for name, total in totals.items():
            if total and name not in workflow.global_resources:
                workflow.register_resource(name, total)
        if workflow.global_resources.get("gpu").value == 0:
            os.environ["CUDA_VISIBLE_DEVICES"] = ""  # or jobs would use a card unasked


@plain_errors()
def start(config: Config, workflow: Any, digests: Digests) -> None:
    """Before the first job: find every model that a later one will load, and see to kept work."""
    # No public interface lists the jobs. Those of a user's own rules have no stage.
    jobs = {job: stage for job in workflow.dag.needrun_jobs() if (stage := _stage_of(job))}
    stages = (stage(config, **job.wildcards) for job, stage in jobs.items())
    needed = {requirement for stage in stages for requirement in stage.requirements()}
    _refuse_to_remake_what_is_read(workflow.dag.jobs, jobs)
    with pinned(config.values.revisions):
        for requirement in sorted(needed, key=lambda requirement: requirement.setting):
            requirement.check()
        receipts = filter(None, (receipt_of(Path(job.output[0])) for job in jobs))
        for news in sorted({news for each in receipts for news in news_of(each.origins)}):
            print(f"boxless: {news}", file=sys.stderr)
        # All jobs load the same commits, even if the hub's cache changes while they run.
        workflow.config["revisions"] = config.values.revisions | required_revisions(needed)
        for dataset in {job.wildcards.dataset for job in jobs}:
            record_of = lambda at: workflow.persistence.metadata(IOFile(at))  # noqa: E731
            adopt_caches(config, dataset, record_of, digests)
    note_run(workflow.dag.jobs)

    asked = workflow.dag_settings
    for job in jobs:
        is_named = not {job.name, *job.output}.isdisjoint(asked.forcerun)
        if asked.forceall or is_named or (asked.forcetargets and job in workflow.dag.targetjobs):
            forget(Path(job.output[0]))

    only_marks_jobs = workflow.touch or workflow.remote_execution_settings.immediate_submit
    if (terminal := _terminal(workflow)) and not only_marks_jobs:
        terminal.begin(workflow)


def _refuse_to_remake_what_is_read(planned: Any, running: Any) -> None:
    """Snakemake orders jobs by their inputs, and a file that a setting names is not one."""
    remade = {Path(path).resolve(): path for job in running for path in job.output}
    for job in planned:
        for read in job.params.get("user_files", {}).get("reads", ()):
            source = Path(read).resolve()
            for output in remade.keys() & {source, *source.parents}:
                raise BoxlessError(
                    f"{job.output[0]} rests on {read}, which this run would make anew. "
                    f"Ask for {remade[output]} alone first, and then run this command again. "
                    "An experiment cannot start from its own model."
                )


def fail(workflow: Any) -> None:
    """See that the run ends with what its failed jobs said."""
    if (terminal := _terminal(workflow)) and terminal.run:
        terminal.has_failed = True
    else:
        print(failures(), file=sys.stderr)


def _terminal(workflow: Any) -> LogHandler | None:
    handlers = workflow.logger_manager.get_log_handlers()
    return next((handler for handler in handlers if isinstance(handler, LogHandler)), None)
