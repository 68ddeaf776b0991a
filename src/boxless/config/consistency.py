"""What the schema cannot check: that each name leads somewhere, and that each setting acts."""

import logging
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from boxless.config.experiments import METHOD_SECTIONS, PLUS, WORDS, uses_of
from boxless.config.schema import Schema
from boxless.core.errors import BoxlessError, require, suggestion
from boxless.data.format import DatasetFormat
from boxless.detection.detector import Detector
from boxless.grounding.matcher import Matcher
from boxless.localization.method import Method

logger = logging.getLogger(__name__)

# Folders of a dataset's results, whose names an experiment cannot take.
STAGE_FOLDERS = (
    *("annotations", "embeddings", "frames", "grounding", "localization", "logs", "outside"),
    *("paper", "proposals", "source"),
)
OF_SCENE_GRAPHS = (
    *("detector", "features", "matcher", "subjects", "corrections"),
    *("ram", "words", "model", "training"),
)
OF_TARGETS = ("classes", "synonyms", "source", "localizer", "seeds", "compare")
OF_METHODS = ("localizer", *METHOD_SECTIONS)


def check_settings(
    values: Schema,
    variants: Mapping[str, tuple[str, str]],
    methods: Collection[str],
    experiments: Collection[str],
    typed_datasets: Mapping[str, Any],
) -> None:
    """Raise at the first fault. `variants` gives each one's relation model and variant."""
    _check_names(values, variants, methods, experiments)
    for name, typed in typed_datasets.items():
        place, dataset = f"datasets.{name}", values.datasets[name]
        format = values.component(DatasetFormat, str(dataset.format))
        if format.rendered_to:
            _refuse(place, typed, ["root"], "the workflow renders it. Set its format too")
        elif dataset.root is None:
            raise BoxlessError(f"{place}.root is needed: the dataset's folder.")
        if format.holds != "triplets":
            _refuse(place, typed, OF_SCENE_GRAPHS, "localization's settings are under `localizers`")
        if format.holds == "masks":
            _refuse(place, typed, OF_TARGETS, "it is for targets, and this is a source")

    for name, entry in values.experiments.items():
        place, typed = f"experiments.{name}", entry.model_dump()
        if name in (*variants, *values.names(Method), *STAGE_FOLDERS):
            raise BoxlessError(f"{place}: boxless uses this name. Choose another.")
        if name in methods:
            _refuse(place, typed, OF_SCENE_GRAPHS, f"{entry.extends} is a localization method")
            continue
        _refuse(place, typed, OF_METHODS, f"{entry.extends} is not a localization method")
        variant = variants[entry.extends][1]
        if variant == WORDS:
            _refuse(place, typed, ["model", "training", "seeds"], "words is not trained")
        elif variant != PLUS:
            _refuse(place, typed, ["words"], "only words and plus variants use it")
        if not uses_of(variant).ram:
            unused = (
                f"{entry.extends} does not use it. Extend a ram, ram_pals, full or plus variant"
            )
            _refuse(place, typed, ["matcher", "ram"], unused)
        if entry.matcher and not values.component(Matcher, entry.matcher).has_scores:
            _refuse(place, typed, ["ram"], "its matcher gives no scores")


def warn_of_inherited_thresholds(built_in: Mapping[str, Any], typed: Mapping[str, Any]) -> None:
    """Scores differ so much between models that one's threshold may leave another no box."""
    for name, entry in typed.items():
        entry = entry or {}
        backend = entry.get("backend") or built_in.get(name, {}).get("backend", name)
        alike = [each for key, each in built_in.items() if each.get("backend", key) == backend]
        inherited = {**next(iter(alike), {}), **built_in.get(name, {})}
        if "model" in inherited and entry.get("model", inherited["model"]) != inherited["model"]:
            for key in inherited.keys() & {"score_threshold", "calibration"} - entry.keys():
                logger.warning(
                    "boxless: detectors.%s takes its %s, %s, from %s. Set one that suits %s.",
                    *(name, key, inherited[key], inherited["model"], entry["model"]),
                )


def _check_names(
    values: Schema,
    variants: Collection[str],
    methods: Collection[str],
    experiments: Collection[str],
) -> None:
    choices: dict[str, Collection[str]] = {
        "format": values.names(DatasetFormat),
        "detector": values.names(Detector),
        "matcher": values.names(Matcher),
        "preset": values.presets,
        "localizer": values.localizers,
        "source": values.datasets,
        "extends": [*variants, *values.names(Method)],
        "first_method": values.names(Method),
        "learns_with": methods,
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
        for compared in (*(entry.compare or values.compare or ()), *values.compare_methods):
            require(compared, [*choices["extends"], *experiments], "name in compare")


def _refuse(place: str, typed: Mapping[str, Any] | None, keys: Iterable[str], reason: str) -> None:
    for key in keys:
        if (typed or {}).get(key) not in (None, {}, []):
            raise BoxlessError(f"{place}.{key} would do nothing: {reason}.")
