"""The directives that every rule would repeat, which its stage gives instead.

Snakemake has no public way to give all rules a directive, which is why its version is capped.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from boxless.config.configuration import Config
from boxless.core.errors import BoxlessError
from boxless.core.installation import WORKFLOW_ROOT
from boxless.workflow.runtime.resources import Resources
from boxless.workflow.runtime.user_files import UserFiles
from boxless.workflow.stages.stage import Stage

ENVIRONMENT = WORKFLOW_ROOT / "envs/boxless.yaml"


@contextmanager
def plain_errors() -> Iterator[None]:
    """Snakemake wraps any Exception in a traceback, but lets an exit through."""
    try:
        yield
    except BoxlessError as error:
        raise SystemExit(f"boxless: {error}") from None


@cache
def stage_of(rule: str, rule_file: str | Path) -> type[Stage] | None:
    """Find the class of one of our rules that has a script. A user's own rule has none."""
    file = Path(rule_file).resolve()
    if file.parent != (WORKFLOW_ROOT / "rules").resolve():
        return None
    name = rule.title().replace("_", "")
    try:
        return getattr(import_module(f"boxless.workflow.stages.{file.stem}"), name)
    except (AttributeError, ModuleNotFoundError) as error:
        raise BoxlessError(
            f"The rule {rule} needs a class {name} in boxless/workflow/stages/{file.stem}.py: "
            f"{error}. See docs/stages.md."
        ) from error


def add_to_each_rule(config: Config, workflow: Any, user_files: UserFiles) -> None:
    """Give each rule from here on its environment, params and resources."""
    define = workflow.rule

    @plain_errors()
    def complete(info: Any, **place: Any) -> Any:
        if info.script and (stage := stage_of(place["name"], place["snakefile"])):
            resources = Resources(config, workflow, stage)
            workflow.conda(ENVIRONMENT)(info)
            workflow.threads(resources.threads if stage.is_heavy else 1)(info)
            workflow.resources(**resources.by_name())(info)
            workflow.params(
                version=stage.version,
                settings=asking(config, stage, stage.settings),
                user_files=asking(config, stage, user_files.state),
            )(info)
        return define(**place)(info)

    workflow.rule = lambda **place: lambda info: complete(info, **place)


def asking(config: Config, stage: type[Stage], ask: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Make a function of a job's wildcards from one of its stage."""
    return plain_errors()(lambda wildcards: ask(stage(config, **wildcards)))
