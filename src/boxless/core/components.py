"""Components are the parts that settings name, and that a plug-in may add (docs/plugins.md).

A component's class holds its settings, and says what it needs and costs. Planning imports it, so
a built-in one imports torch only within its methods.
"""

import sys
from collections.abc import Callable, Iterable
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

from pydantic import model_serializer, model_validator

from boxless.core.errors import BoxlessError, suggestion
from boxless.core.requirements import Requirement
from boxless.core.settings import Section

ENTRY_POINTS = "boxless.plugins"
# By heading in the settings, then by name: the module of boxless that defines it.
BUILT_IN = {
    "formats": {
        "action_genome": "data.formats.action_genome",
        "charades": "data.formats.charades",
        "coco": "data.formats.coco",
        "coco_panoptic": "data.formats.coco_panoptic",
        "demo": "data.formats.demo",
        "demo_hard": "data.formats.demo",
        "demo_masks": "data.formats.demo",
        "demo_stills": "data.formats.demo",
        "ilsvrc": "data.formats.ilsvrc",
        "image_table": "data.formats.table",
        "msrc": "data.formats.msrc",
        "pascal_context": "data.formats.pascal_context",
        "table": "data.formats.table",
        "vcoco": "data.formats.vcoco",
        "vidhoi": "data.formats.vidhoi",
        "voc": "data.formats.voc",
    },
    "detectors": {
        "boxes": "detection.detectors.boxes",
        "hub": "detection.detectors.hub",
        "imported": "detection.detectors.imported",
        "learned": "localization.learned",
        "located": "localization.located",
        "open": "detection.detectors.open",
        "pixels": "detection.detectors.pixels",
        "vinvl": "detection.detectors.vinvl",
    },
    "matchers": {
        "class": "grounding.matchers",
        "groundingdino": "grounding.matchers",
        "layout": "grounding.matchers",
        "surest": "grounding.matchers",
        "tst": "localization.matcher",
    },
    "relation_models": {
        "dsgdetr": "scene_graphs.models.published",
        "sttran": "scene_graphs.models.published",
    },
    "losses": dict.fromkeys(
        ["affinity", "ranking", "relation", "transition"], "scene_graphs.training.losses"
    ),
    "methods": {
        "deep_mil": "localization.methods",
        "mil": "localization.methods",
        "patches": "localization.methods",
    },
}
_classes: dict[str, dict[str, Any]] = {heading: {} for heading in BUILT_IN}


class Cost(NamedTuple):
    """This is an estimate of what a network or a decoder adds to a job."""

    memory_mb: int = 0
    cpu_seconds: float = 0  # a frame
    gpu_seconds: float | None = None  # None if a GPU is of no use


class Component(Section):
    """A subclass registers itself by `class Mine(Matcher, name="mine")`."""

    heading: ClassVar[str]
    name: ClassVar[str]
    version: ClassVar[int] = 1  # raise it when a change of code changes what the component gives
    backend: str  # `name`, as settings and stored models give it

    def __init_subclass__(cls, name: str = "", **options: Any) -> None:
        super().__init_subclass__(**options)
        if name:
            known = _classes[cls.heading].get(name)
            owner = known.__module__ if known else cls.__module__
            if name in BUILT_IN[cls.heading]:
                owner = f"boxless.{BUILT_IN[cls.heading][name]}"
            if owner != cls.__module__:
                raise BoxlessError(f"{cls.__module__} and {owner} both call a component '{name}'.")
            cls.name, _classes[cls.heading][name] = name, cls

    @model_validator(mode="before")
    @classmethod
    def _name_itself(cls, values: Any) -> Any:
        return {"backend": cls.name} | values if isinstance(values, dict) else values

    @classmethod
    def names(cls) -> list[str]:
        _load_entry_points()
        return sorted({*BUILT_IN[cls.heading], *_classes[cls.heading]})

    @classmethod
    def named(cls, name: str) -> type[Self]:
        if name in BUILT_IN[cls.heading]:
            import_module(f"boxless.{BUILT_IN[cls.heading][name]}")
        elif name not in cls.names():
            raise ValueError(f"there is no backend '{name}'. {suggestion(name, cls.names())}")
        return _classes[cls.heading][name]

    @classmethod
    def of(cls, values: Any) -> Self:
        """It takes a name, or settings with a `backend`, and imports no plug-in that they name."""
        if isinstance(values, cls):
            return values
        values = dict(values) if isinstance(values, dict) else {"backend": values}
        name, plugin = str(values.get("backend")), values.pop("plugin", None)
        if plugin and name not in cls.names():
            raise BoxlessError(
                f"It needs '{name}' from the plug-in {plugin}. Put `plugins: [{plugin}]` in "
                "config.yaml, or in Python import that module first."
            )
        values.pop("version", None)
        return cls.named(name).model_validate(values)

    @model_serializer(mode="wrap")
    def _with_origin(self, dump: Callable[[Any], dict[str, Any]]) -> dict[str, Any]:
        """A new version reruns the jobs that use it, and a model can say what it lacks."""
        values = dump(self) | ({"version": self.version} if self.version != 1 else {})
        is_ours = self.name in BUILT_IN[self.heading]
        return values if is_ours else values | {"plugin": type(self).__module__}

    @property
    def cost(self) -> Cost:
        return Cost()

    def requirements(self, setting: str) -> list[Requirement]:
        """The result has the files and models it needs. Messages use its dotted `setting`."""
        return []


def load_plugins(modules: Iterable[str]) -> None:
    """Import modules that are installed, or lie in the working directory."""
    for module in modules:
        if str(Path.cwd()) not in sys.path:
            sys.path.append(str(Path.cwd()))
        try:
            import_module(module)
        except (ImportError, SyntaxError, TypeError) as error:
            raise BoxlessError(
                f"The plug-in '{module}' could not be imported: {error}. `plugins` takes the names "
                "of modules, such as my_matcher for my_matcher.py in the working directory."
            ) from error


@cache
def _load_entry_points() -> None:
    load_plugins(point.module for point in entry_points(group=ENTRY_POINTS))
