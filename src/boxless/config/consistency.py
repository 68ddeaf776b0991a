"""What the schema cannot check: that each name leads somewhere, and that each setting acts."""

from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from boxless.config.experiments import METHOD_SECTIONS, VARIANTS
from boxless.core.errors import BoxlessError, require, suggestion
from boxless.data.format import DatasetFormat
from boxless.detection.detector import Detector
from boxless.grounding.matcher import Matcher
from boxless.localization.method import Method

if TYPE_CHECKING:
    from boxless.config.configuration import Config

# Folders of a dataset's results, whose names an experiment cannot take.
STAGE_FOLDERS = (
    *("annotations", "embeddings", "frames", "grounding", "localization", "logs", "outside"),
    *("paper", "proposals", "source"),
)
OF_SCENE_GRAPHS = (
    *("detector", "features", "matcher", "subjects", "corrections"),
    *("ram", "model", "training"),
)
OF_TARGETS = ("classes", "synonyms", "source", "localizer", "seeds", "compare")
OF_METHODS = ("localizer", *METHOD_SECTIONS)


def check_config(config: "Config", typed_datasets: Mapping[str, Any]) -> None:
    _check_names(config)
    for name, typed in typed_datasets.items():
        place, format = f"datasets.{name}", config.format(name)
        if format.rendered_to:
            _refuse(place, typed, ["root"], "the workflow renders it. Set its format too")
        elif config.dataset(name).root is None:
            raise BoxlessError(f"{place}.root is needed: the dataset's folder.")
        if format.holds != "triplets":
            _refuse(place, typed, OF_SCENE_GRAPHS, "localization's settings are under `localizers`")
        if format.holds == "masks":
            _refuse(place, typed, OF_TARGETS, "it is for targets, and this is a source")

    for name, entry in config.values.experiments.items():
        place, typed = f"experiments.{name}", entry.model_dump()
        if name in (*config.variants, *config.names(Method), *STAGE_FOLDERS):
            raise BoxlessError(f"{place}: boxless uses this name. Choose another.")
        if name in config.methods:
            _refuse(place, typed, OF_SCENE_GRAPHS, f"{entry.extends} is a localization method")
            continue
        _refuse(place, typed, OF_METHODS, f"{entry.extends} is not a localization method")
        if not VARIANTS[config.variants[entry.extends][1]].ram:
            unused = (
                f"{entry.extends} does not use it. Extend a ram, ram_pals, full or plus variant"
            )
            _refuse(place, typed, ["matcher", "ram"], unused)
        if entry.matcher and not config.matcher(entry.matcher).has_scores:
            _refuse(place, typed, ["ram"], "its matcher gives no scores")

    for dataset in config.values.datasets:
        for name in ("sttran_full", "sttran_plus", *config.experiments):
            (config.method if name in config.methods else config.resolved)(dataset, name)


def _check_names(config: "Config") -> None:
    values = config.values
    choices: dict[str, Collection[str]] = {
        "format": config.names(DatasetFormat),
        "detector": config.names(Detector),
        "matcher": config.names(Matcher),
        "preset": values.presets,
        "localizer": values.localizers,
        "source": values.datasets,
        "extends": [*config.variants, *config.names(Method)],
        "first_method": config.names(Method),
        "learns_with": config.methods,
    }
    for heading in ("presets", "datasets", "experiments", "methods", "detectors"):
        for name, entry in getattr(values, heading).items():
            for key, options in choices.items():
                if (choice := getattr(entry, key, None)) is not None:
                    require(choice, options, f"{heading}.{name}.{key}")
    for kind in ("detector", "matcher"):
        for usual, replacement in getattr(values.plus, f"{kind}s").items():
            require(usual, choices[kind], f"name in plus.{kind}s")
            require(replacement, choices[kind], f"plus.{kind}s.{usual}")
    for name, entry in values.datasets.items():
        if entry.format is None:
            known = suggestion(name, set(values.datasets) - {name})
            raise BoxlessError(
                f"datasets.{name} is new, so it needs a format ({', '.join(choices['format'])}). "
                f"Or is its name mistyped? {known}"
            )
        for compared in (*(entry.compare or values.compare), *values.compare_methods):
            require(compared, [*choices["extends"], *config.experiments], "name in compare")


def _refuse(place: str, typed: Mapping[str, Any] | None, keys: Iterable[str], reason: str) -> None:
    for key in keys:
        if (typed or {}).get(key) not in (None, {}, []):
            raise BoxlessError(f"{place}.{key} would do nothing: {reason}.")
