"""Setting up a run of Snakemake."""

import os
from pathlib import Path
from typing import Any

from boxless.core.errors import BoxlessError
from boxless.core.hardware import memory_mb, real_cores, visible_gpus
from boxless.core.settings import without_braces
from boxless.workflow.config import Config
from boxless.workflow.installation import WORKFLOW_ROOT
from boxless.workflow.job_components import requirements_of
from boxless.workflow.locks import claim_folder
from boxless.workflow.plan import plain_errors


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
def take_over(workflow: Any) -> None:
    """Clear what a killed run left. On a cluster's node, each job reads the Snakefile too."""
    if workflow.is_main_process and not workflow.output_settings.dryrun:
        claim_folder()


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


@plain_errors()
def check_models(config: Config, workflow: Any) -> None:
    """Before the first job starts, find every model that a later one will load."""
    jobs = workflow.dag.needrun_jobs()  # no public interface lists them
    needed = {each for job in jobs for each in requirements_of(config, job.name, job.wildcards)}
    for requirement in sorted(needed, key=lambda requirement: requirement.setting):
        requirement.check()
