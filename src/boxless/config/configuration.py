"""The whole configuration: checked at once, then asked about datasets and experiments."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from boxless.config.consistency import check_settings, warn_of_inherited_thresholds
from boxless.config.experiments import (
    METHOD_SECTIONS,
    PAPER_EXPERIMENTS,
    PLUS,
    VARIANTS,
    WORDS,
    LocalizationExperiment,
    SceneGraphExperiment,
    uses_of,
)
from boxless.config.layers import (
    merged,
    read_layer,
    typed_layer,
    user_layers,
    with_inherited_keys,
)
from boxless.config.schema import DatasetEntry, ExperimentEntry, Kind, Plugins, Plus, Preset, Schema
from boxless.core.components import Component, load_plugins
from boxless.core.errors import BoxlessError, require
from boxless.core.installation import DEFAULTS
from boxless.core.requirements import Requirement
from boxless.core.settings import Section
from boxless.data.format import AnnotationSettings, DatasetFormat
from boxless.detection.detector import Detector, ProposalSettings, another_detector
from boxless.detection.features import Features
from boxless.grounding.matcher import Matcher
from boxless.localization.method import Method
from boxless.localization.settings import Localizer, uses_source
from boxless.scene_graphs.settings import (
    ModelSettings,
    RelationModel,
    Thresholds,
    TrainingSettings,
    WordsSettings,
)

STILLS = ".stills"  # names the other pictures of a dataset whose format has `stills`
FRAMES = ".frames"  # and its own frames, as a target of localization in their place
FIRST = ".first"  # names the first stage of the user's own Deep MIL
SCENE_GRAPH_SECTIONS: dict[str, type[Section]] = {
    "ram": Thresholds,
    "words": WordsSettings,
    "model": ModelSettings,
    "training": TrainingSettings,
}


class Config:
    def __init__(self, defaults: Mapping[str, Any], own: Mapping[str, Any]) -> None:
        values = merged(defaults, own)
        load_plugins(Plugins.named_in(values))
        self.values = Schema.checked(with_inherited_keys(values, own))
        # Each relation model with each variant: sttran_full.
        self.variants = {
            f"{model}_{variant}": (model, variant)
            for model in self.values.names(RelationModel)
            for variant in VARIANTS
        } | {WORDS: ("sttran", WORDS)}
        trkt = {  # the paper's rows for TRKT, which exist once a detector has that name
            f"trkt_{name}": ExperimentEntry(extends=name, detector="trkt")
            for name in PAPER_EXPERIMENTS
            if name.endswith(("_baseline", "_full")) and "trkt" in self.values.detectors
        }
        self.experiments = trkt | self.values.experiments
        # Each localization experiment's method.
        self.methods = {name: name for name in self.values.names(Method)}
        for name, entry in self.experiments.items():
            if entry.extends in self.values.names(Method):
                self.methods[name] = entry.extends
                if first := self.component(Method, entry.extends).first_method:
                    self.methods[name + FIRST] = first
        typed_datasets = own.get("datasets") or {}
        check_settings(self.values, self.variants, self.methods, self.experiments, typed_datasets)
        warn_of_inherited_thresholds(defaults["detectors"], own.get("detectors") or {})
        for dataset in self.values.datasets:  # a section is checked once its layers are merged
            for name in ("sttran_full", "sttran_plus", *self.experiments):
                resolve = self.method if name in self.methods else self.resolved
                resolve(dataset, name)

    @classmethod
    def load(cls, files: Iterable[Path] = (), overrides: Mapping[str, Any] | None = None) -> Self:
        """Lay the working directory's config.yaml, `files` and `overrides` over the defaults."""
        return cls(read_layer(DEFAULTS), merged(user_layers(files), overrides or {}))

    @classmethod
    def typed(cls, files: Iterable[Path] | None, values: Iterable[str] | None) -> Self:
        """Load the settings of a command, from its --configfile and --config."""
        return cls.load(files or (), typed_layer(values or ()))

    def component(self, kind: type[Kind], name: str) -> Kind:
        return self.values.component(kind, name)

    def dataset(self, name: str) -> DatasetEntry:
        if name not in self.values.datasets and (owner := name.removesuffix(STILLS)) != name:
            return self.dataset(owner).model_copy(update={"format": self.format(owner).stills})
        if name not in self.values.datasets and (owner := name.removesuffix(FRAMES)) != name:
            return self.dataset(owner)
        require(name, self.values.datasets, "dataset")
        return self.values.datasets[name]

    def format(self, dataset: str) -> DatasetFormat:
        return self.component(DatasetFormat, str(self.dataset(dataset).format))

    def pictures_of(self, dataset: str) -> str:
        """Name the dataset whose tables localization reads for this one."""
        if not self.format(dataset).stills:
            return dataset
        return dataset.removesuffix(FRAMES) if dataset.endswith(FRAMES) else dataset + STILLS

    def frames_of(self, dataset: str) -> str:
        """Name the target of localization whose pictures are this dataset's frames."""
        return dataset + FRAMES if self.format(dataset).stills else dataset

    def annotations(self, dataset: str) -> AnnotationSettings:
        values = self.dataset(dataset).model_dump(include=set(AnnotationSettings.model_fields))
        if folder := self.format(dataset).rendered_to:
            values["root"] = Path("results", dataset.removesuffix(STILLS), folder)
        values["correction_files"] = self.correction_files(dataset)
        return AnnotationSettings.model_validate(values | {"format": self.format(dataset)})

    def correction_files(self, dataset: str) -> list[Path]:
        """The table comes first, then the report's changes, which are named so that time sorts."""
        if (sheet := self.dataset(dataset).corrections) is None:
            return []
        found = sorted(sheet.parent.glob(f"{dataset}.changes.*"))
        changes = (path for path in found if path.suffix in (".csv", ".xlsx") and path != sheet)
        return [sheet, *changes]

    def preset(self, dataset: str) -> Preset:
        return self.values.presets[self.dataset(dataset).preset]

    def shards(self, dataset: str) -> int:
        return self.dataset(dataset).shards or self.preset(dataset).shards

    def source(self, dataset: str) -> str:
        source = self.dataset(dataset).source
        if source is None or source == dataset or self.format(source).holds != "masks":
            others = (name for name in self.values.datasets if name != dataset)
            names = [name for name in others if self.format(name).holds == "masks"]
            raise BoxlessError(
                f"Transfer needs datasets.{dataset}.source to name another dataset, with masks. "
                f"Choose from: {', '.join(names)}."
            )
        return source

    def localizer_name(self, dataset: str) -> str:
        return self.dataset(dataset).localizer or self.preset(dataset).localizer

    def localizer(self, name: str) -> Localizer:
        require(name, self.values.localizers, "localizer")
        return self.values.localizers[name]

    def proposals(self, dataset: str, detector: str) -> ProposalSettings:
        sized = self.component(Detector, detector).at_size(self.preset(dataset).short_side)
        return ProposalSettings(detector=sized, synonyms=self.dataset(dataset).synonyms)

    def proposals_of(self, dataset: str, experiment: SceneGraphExperiment) -> ProposalSettings:
        return self.proposals(dataset, experiment.detector).described_by(experiment.features)

    def _box_source(self, detector: str) -> str:
        """Detectors that differ only in `features` share the boxes of the first, named here."""
        own = self.component(Detector, detector)
        entries = self.values.detectors.items() if own.features else ()
        alike = (name for name, e in entries if e.described_by(own.features) == own)
        return next(alike, detector)

    def features_in(self, dataset: str, folder: str) -> Features | None:
        """Find the `features` that have this folder."""
        choices = {each.features_folder: each.features for each in self.every_experiment(dataset)}
        require(folder, choices, "folder of features")
        return choices[folder]

    def every_experiment(self, dataset: str) -> list[SceneGraphExperiment]:
        names = [*self.variants, *(name for name in self.experiments if name not in self.methods)]
        return [self.resolved(dataset, name) for name in names]

    def requirements(self, kind: type[Component], name: str, dataset: str) -> list[Requirement]:
        needed = self.component(kind, name).requirements(f"{kind.heading}.{name}")
        if kind is not Detector or name == "open":
            return needed
        return [replace(each, instead=another_detector(dataset)) for each in needed]

    def matcher(self, name: str) -> Matcher:
        return self.component(Matcher, name)

    def _compared_names(self, dataset: str) -> Sequence[str]:
        entry = self.dataset(dataset)
        usual = self.component(Detector, entry.detector).default_compare
        return entry.compare or (usual if self.values.compare is None else self.values.compare)

    def compared(self, dataset: str) -> list[SceneGraphExperiment]:
        names = self._compared_names(dataset)
        applies = self.dataset(dataset).compare or self.format(dataset).holds == "triplets"
        return [self.experiment(dataset, n) for n in names if n not in self.methods and applies]

    def audited(self, dataset: str) -> SceneGraphExperiment:
        """Find the first compared experiment that uses a matcher, or else sttran_full."""
        options = [*self.compared(dataset), self.experiment(dataset, "sttran_full")]
        return next(experiment for experiment in options if experiment.uses.ram)

    def compared_methods(
        self, dataset: str, *, needed: bool = False
    ) -> list[LocalizationExperiment]:
        """List the methods under `compare`.

        If it has none, a dataset of objects, or one for which some are `needed`, gets the usual
        ones, or `patches` if those would lack a source.
        """
        entry, holds = self.dataset(dataset), self.format(dataset).holds
        names = [name for name in self._compared_names(dataset) if name in self.methods]
        if names or not (needed or holds == "objects"):
            return [self.method(dataset, name) for name in names if holds != "masks"]
        usual = [self.method(dataset, name) for name in self.values.compare_methods]
        lacks_source = not entry.source and any(uses_source(self.stages(each)) for each in usual)
        return [self.method(dataset, "patches")] if lacks_source else usual

    def stages(self, experiment: LocalizationExperiment) -> list[str]:
        """List the results that it reads, and those of the method that it starts from."""
        first = experiment.method.first_method
        return [*experiment.method.inputs, *(self.component(Method, first).inputs if first else ())]

    def experiment(self, dataset: str, name: str) -> SceneGraphExperiment:
        if self.format(dataset).holds != "triplets":
            raise BoxlessError(
                f"'{dataset}' has the format {self.dataset(dataset).format}, which holds no scene "
                "graphs. docs/localization-methods.md lists the files to ask for."
            )
        experiment = self.resolved(dataset, name)
        # Checked on request, since heads meant for one preset need not suit every dataset's.
        if (model := experiment.model).width % model.heads:
            raise BoxlessError(
                f"For {name} on {dataset}, model.heads ({model.heads}) must divide 3 × "
                f"feature_width + 2 × class_width + layout_width ({model.width})."
            )
        return experiment

    def resolved(self, dataset: str, name: str) -> SceneGraphExperiment:
        require(name, [*self.variants, *self.experiments.keys() - self.methods], "experiment")
        entry, own = self.dataset(dataset), self._entry(name)
        model_name, variant = self.variants[own.extends]
        plus = self.values.plus if variant == PLUS else Plus()
        places = {
            (PLUS,): plus,
            (): self.values,
            ("datasets", dataset): entry,
            ("experiments", name): own,
        }
        sections = {
            "ram": self.values.ram,
            "words": self.values.words,
            **dict(self.preset(dataset)),
        }
        for place, layer in places.items():
            for key, kind in SCENE_GRAPH_SECTIONS.items():
                changes = dict(getattr(layer, key, {}))
                if "epochs" in changes:  # or the preset's floor could override what was typed
                    changes.setdefault("least_steps", 0)
                values = merged(sections[key].model_dump(), changes)
                sections[key] = kind.checked(values, *place, key)
        detector = own.detector or plus.detectors.get(entry.detector, entry.detector)
        usual, chosen = (self.proposals(dataset, each) for each in (entry.detector, detector))
        if not own.detector and chosen == usual:  # at this preset's size, so the cache is shared
            detector = entry.detector
        component = self.component(Detector, detector)
        features = own.features or component.features
        if not (features or component.has_features):
            raise BoxlessError(f"detectors.{detector}.features is needed: it has none of its own.")
        usual_matcher = entry.matcher or component.default_matcher
        matcher = own.matcher or plus.matchers.get(usual_matcher, usual_matcher)
        seeds = own.seeds or entry.seeds or self.values.seeds
        if variant not in (PLUS, WORDS):
            sections["words"] = None
        return SceneGraphExperiment(
            name=name,
            seeds=seeds[:1] if variant == WORDS else seeds,  # since it draws nothing
            relation_model_name=model_name,
            relation_model=self.component(RelationModel, model_name),
            variant=variant,
            detector=self._box_source(detector),
            features=features,
            matcher=matcher if uses_of(variant).ram else "class",
            **{key: sections[key] for key in SCENE_GRAPH_SECTIONS},
        )

    def method(self, dataset: str, name: str) -> LocalizationExperiment:
        require(name, self.methods, "method")
        own = self._entry(name.removesuffix(FIRST))
        method = self.component(Method, self.methods[name])
        localizer = own.localizer or self.localizer_name(dataset)
        values = merged(
            self.localizer(localizer).model_dump(), own.model_dump(include=set(METHOD_SECTIONS))
        )
        return LocalizationExperiment(
            name=name,
            seeds=own.seeds or self.dataset(dataset).seeds or self.values.seeds,
            method=method,
            localizer_name=localizer,
            localizer=Localizer.checked(values, "experiments", name),
            first=name + FIRST if name + FIRST in self.methods else method.first_method,
        )

    def _entry(self, name: str) -> ExperimentEntry:
        return self.experiments.get(name) or ExperimentEntry(extends=name)
