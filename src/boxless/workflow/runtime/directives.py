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
from boxless.config.installation import WORKFLOW_ROOT
from boxless.core.errors import BoxlessError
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


class Directives:
    def __init__(self, config: Config, workflow: Any, user_files: UserFiles) -> None:
        self.config, self.workflow, self.user_files = config, workflow, user_files

    def inputs_of(self, stage: type[Stage]) -> Callable[[Any], Any]:
        return self._asking(stage, stage.inputs)

    def add_to_each_rule(self) -> None:
        """Give each rule from here on its environment, params and resources."""
        define = self.workflow.rule

        @plain_errors()
        def complete(info: Any, **place: Any) -> Any:
            if info.script and (stage := stage_of(place["name"], place["snakefile"])):
                for directive in self._directives(stage):
                    directive(info)
            return define(**place)(info)

        self.workflow.rule = lambda **place: lambda info: complete(info, **place)

    def _directives(self, stage: type[Stage]) -> Iterator[Callable[[Any], Any]]:
        workflow, resources = self.workflow, Resources(self.config, self.workflow, stage)
        yield workflow.conda(ENVIRONMENT)
        yield workflow.threads(resources.threads if stage.is_heavy else 1)
        yield workflow.resources(**resources.by_name())
        yield workflow.params(
            version=stage.version,
            settings=self._asking(stage, stage.settings),
            user_files=self._asking(stage, self.user_files.state),
        )

    def _asking(self, stage: type[Stage], question: Callable[[Any], Any]) -> Callable[[Any], Any]:
        return plain_errors()(lambda wildcards: question(stage(self.config, **wildcards)))
