"""The whole configuration: checked at once, then asked about datasets and experiments."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from boxless.core.errors import BoxlessError, suggestion
from boxless.core.requirements import Requirement
from boxless.core.settings import Section
from boxless.data.registry import (
    ALL_FORMATS,
    FORMATS,
    RENDERED_FORMATS,
    SOURCE_FORMATS,
    TARGET_FORMATS,
)
from boxless.data.settings import AnnotationSettings
from boxless.localization.settings import COMPARED, METHODS, ImageSetSettings, Localizer
from boxless.scene_graphs.matching.settings import MatcherSettings, Thresholds
from boxless.scene_graphs.settings import ModelSettings, TrainingSettings
from boxless.vision.settings import HubSettings, ProposalSettings, another_detector
from boxless.workflow.experiments import BUILT_IN, VARIANTS, Experiment
from boxless.workflow.installation import WORKFLOW_ROOT
from boxless.workflow.layers import merged, read_layer
from boxless.workflow.schema import DatasetEntry, ExperimentEntry, Preset, Schema

# Folders of a dataset's results, whose names an experiment cannot take.
STAGE_FOLDERS = (
    "annotations",
    "embeddings",
    "frames",
    "grounding",
    "localization",
    "logs",
    "outside",
    "paper",
    "proposals",
    "source",
)
SECTIONS: dict[str, type[Section]] = {
    "ram": Thresholds,
    "model": ModelSettings,
    "training": TrainingSettings,
}

INERT_KEYS: list[tuple[Collection[str], tuple[str, ...], str]] = [
    (RENDERED_FORMATS, ("root",), "the workflow renders it. To read a folder, set its format too"),
    (
        {*TARGET_FORMATS, *SOURCE_FORMATS},
        ("detector", "matcher", "subjects", "ram", "model", "training"),
        "it is for scene graphs, and localization's settings are under `localizers`",
    ),
    (
        SOURCE_FORMATS,
        ("classes", "synonyms", "source", "localizer", "seeds", "compare"),
        "it is for targets, and this is a source",
    ),
]


class Config:
    def __init__(self, values: Mapping[str, Any]) -> None:
        self.values = Schema.checked(_with_inherited_keys(values))
        self.experiments = {**self._trkt_experiments(), **self.values.experiments}
        self._check_names()
        self._check_that_all_acts(values["datasets"])
        for dataset in self.values.datasets:
            for experiment in ("sttran_full", *self.experiments):
                self._resolved(dataset, experiment)

    @classmethod
    def load(cls, files: Iterable[Path] = (), overrides: Mapping[str, Any] | None = None) -> Self:
        """The defaults, under the working directory's config.yaml, `files` and `overrides`."""
        own = [path for path in map(Path, ("config.yaml", "config.yml")) if path.is_file()]
        paths = [WORKFLOW_ROOT / "config.yaml", *own, *files]
        return cls(merged(*map(read_layer, paths), overrides or {}))

    def dataset(self, name: str) -> DatasetEntry:
        _require(name, self.values.datasets, "dataset")
        return self.values.datasets[name]

    def preset(self, dataset: str) -> Preset:
        return self.values.presets[self.dataset(dataset).preset]

    def shards(self, dataset: str) -> int:
        return self.dataset(dataset).shards or self.preset(dataset).shards

    def compared(self, dataset: str) -> list[str]:
        return self.dataset(dataset).compare or self.values.compare

    def annotations(self, dataset: str) -> AnnotationSettings:
        entry = self.dataset(dataset)
        if entry.format not in FORMATS:
            raise BoxlessError(
                f"'{dataset}' has the format {entry.format}, which is for localization and holds "
                "no scene graphs. docs/localization.md lists the files to ask for."
            )
        values = entry.model_dump(include=set(AnnotationSettings.model_fields))
        if entry.format == "demo":
            values["root"] = Path("results", dataset, "source")
        return AnnotationSettings.model_validate(values)

    def image_set(self, dataset: str) -> ImageSetSettings:
        entry = self.dataset(dataset)
        values = entry.model_dump(include=set(ImageSetSettings.model_fields))
        if entry.format in RENDERED_FORMATS:
            values["root"] = Path("results", dataset, "localization", "scenes")
        elif entry.format in FORMATS:
            raise BoxlessError(
                f"'{dataset}' has the format {entry.format}, which is for scene graphs. "
                "docs/localization-data.md lists the formats for localization."
            )
        return ImageSetSettings.model_validate(values)

    def source(self, dataset: str) -> str:
        source = self.dataset(dataset).source
        if source in (None, dataset) or self.dataset(source).format not in SOURCE_FORMATS:
            names = [n for n, e in self.values.datasets.items() if e.format in SOURCE_FORMATS]
            raise BoxlessError(
                f"Transfer needs datasets.{dataset}.source to name another dataset, with masks. "
                f"Choose from: {', '.join(name for name in names if name != dataset)}."
            )
        return str(source)

    def methods(self, dataset: str) -> list[str]:
        """Those of a target's report."""
        entry = self.dataset(dataset)
        return entry.compare if entry.compare and entry.format in TARGET_FORMATS else [*COMPARED]

    def seeds(self, dataset: str) -> list[int]:
        return self.dataset(dataset).seeds or self.values.seeds

    def localizer_name(self, dataset: str) -> str:
        return self.dataset(dataset).localizer or self.preset(dataset).localizer

    def localizer(self, name: str) -> Localizer:
        _require(name, self.values.localizers, "localizer")
        return self.values.localizers[name]

    def proposals(self, dataset: str, detector: str) -> ProposalSettings:
        _require(detector, self.values.detectors, "detector")
        settings = self.values.detectors[detector]
        if isinstance(settings, HubSettings) and settings.short_side is None:
            settings = settings.model_copy(update={"short_side": self.preset(dataset).short_side})
        return ProposalSettings(detector=settings, synonyms=self.dataset(dataset).synonyms)

    def detector_requirements(self, dataset: str, detector: str) -> list[Requirement]:
        settings = self.proposals(dataset, detector).detector
        needed = settings.requirements(f"detectors.{detector}")
        if isinstance(settings, HubSettings) and detector in ("owlv2", "groundingdino"):
            return needed
        return [replace(each, instead=another_detector(dataset)) for each in needed]

    def matcher(self, name: str) -> MatcherSettings:
        _require(name, self.values.matchers, "matcher")
        return self.values.matchers[name]

    def experiment(self, dataset: str, name: str) -> Experiment:
        experiment = self._resolved(dataset, name)
        # Checked on request, since heads meant for one preset need not suit every dataset's.
        if (model := experiment.model).width % model.heads:
            raise BoxlessError(
                f"For {name} on {dataset}, model.heads ({model.heads}) must divide 3 × "
                f"feature_width + 2 × class_width + layout_width ({model.width})."
            )
        return experiment

    def _resolved(self, dataset: str, name: str) -> Experiment:
        _require(name, [*BUILT_IN, *self.experiments], "experiment")
        entry = self.dataset(dataset)
        own = self.experiments.get(name) or ExperimentEntry(extends=name)
        backbone, variant = BUILT_IN[own.extends]
        places = {(): self.values, ("datasets", dataset): entry, ("experiments", name): own}
        sections = {"ram": self.values.ram, **dict(self.preset(dataset))}
        for place, layer in places.items():
            for key, kind in SECTIONS.items():
                values = merged(dict(sections[key]), dict(getattr(layer, key)))
                sections[key] = kind.checked(values, *place, key)
        return Experiment(
            name=name,
            backbone=backbone,
            variant=variant,
            detector=own.detector or entry.detector,
            matcher=(own.matcher or entry.matcher) if VARIANTS[variant].ram else "class",
            seeds=own.seeds or self.seeds(dataset),
            **{key: sections[key] for key in SECTIONS},
        )

    def _trkt_experiments(self) -> dict[str, ExperimentEntry]:
        """The paper's TRKT rows, which exist once a detector is named trkt."""
        return {
            f"trkt_{name}": ExperimentEntry(extends=name, detector="trkt")
            for name, (_, variant) in BUILT_IN.items()
            if variant in ("baseline", "full") and "trkt" in self.values.detectors
        }

    def _check_that_all_acts(self, typed: Mapping[str, Any]) -> None:
        for name, entry in self.values.datasets.items():
            for formats, keys, reason in INERT_KEYS:
                for key in keys if entry.format in formats else ():
                    if typed[name].get(key) not in (None, {}, []):
                        raise BoxlessError(f"datasets.{name}.{key} would do nothing: {reason}.")
        for name, own in self.values.experiments.items():
            if own.ram and own.matcher and self.matcher(own.matcher).backend == "class":
                raise BoxlessError(f"experiments.{name}.ram would do nothing: it matches by class.")

    def _check_names(self) -> None:
        values = self.values
        choices: dict[str, Collection[str]] = {
            "format": ALL_FORMATS,
            "detector": values.detectors,
            "matcher": values.matchers,
            "preset": values.presets,
            "localizer": values.localizers,
            "source": values.datasets,
            "extends": BUILT_IN,
        }
        for heading in ("presets", "datasets", "experiments"):
            for name, entry in getattr(values, heading).items():
                for key, options in choices.items():
                    if (choice := getattr(entry, key, None)) is not None:
                        _require(choice, options, f"{heading}.{name}.{key}")
        for name, entry in values.datasets.items():
            if entry.format is None:
                known = suggestion(name, set(values.datasets) - {name})
                raise BoxlessError(
                    f"datasets.{name} is new, so it needs a format ({', '.join(ALL_FORMATS)}). "
                    f"Or is its name mistyped? {known}"
                )
            if entry.format not in RENDERED_FORMATS and entry.root is None:
                raise BoxlessError(f"datasets.{name}.root is needed: the dataset's folder.")
            for method in self.methods(name):
                _require(method, METHODS, f"method in datasets.{name}.compare")
            for experiment in () if entry.format in TARGET_FORMATS else self.compared(name):
                _require(experiment, [*BUILT_IN, *self.experiments], "experiment in compare")
        for name, own in values.experiments.items():
            if name in (*BUILT_IN, *METHODS, *STAGE_FOLDERS):
                raise BoxlessError(f"experiments.{name}: boxless uses this name. Choose another.")
            if (own.matcher or own.ram) and not VARIANTS[BUILT_IN[own.extends][1]].ram:
                raise BoxlessError(
                    f"experiments.{name} sets a matcher or thresholds, which {own.extends} does "
                    "not use. Extend a ram, ram_pals or full variant."
                )


def _require(name: str, choices: Collection[str], what: str) -> None:
    if name not in choices:
        raise BoxlessError(f"Unknown {what}: '{name}'. {suggestion(name, choices)}")


def _with_inherited_keys(values: Mapping[str, Any]) -> dict[str, Any]:
    """Fill each dataset, preset, detector and matcher from the entry that it builds on."""

    def base(heading: str, entry: dict[str, Any]) -> Any:
        if heading == "datasets":
            return values["dataset_defaults"]
        if heading in ("presets", "localizers"):
            return values[heading]["paper"]
        siblings = (other for other in values[heading].values() if isinstance(other, dict))
        return next(other for other in siblings if other.get("backend") == entry.get("backend"))

    result = dict(values)
    for heading in ("datasets", "presets", "localizers", "detectors", "matchers"):
        if isinstance(values[heading], dict) and isinstance(values["dataset_defaults"], dict):
            result[heading] = {
                name: merged(base(heading, entry), entry) if isinstance(entry, dict) else entry
                for name, entry in values[heading].items()
            }
    return result
