"""The shape of config.yaml."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeInt, PositiveInt

from boxless.core.components import Component
from boxless.core.errors import require
from boxless.core.settings import Name, Names, Section, Side, UserPath, as_list, distinct
from boxless.data.format import AnyFormat
from boxless.detection.detector import AnyDetector
from boxless.detection.features import AnyFeatures
from boxless.grounding.matcher import AnyMatcher
from boxless.localization.method import AnyMethod
from boxless.localization.settings import Localizer
from boxless.scene_graphs.settings import (
    AnyRelationModel,
    ModelSettings,
    Thresholds,
    TrainingSettings,
    WordsSettings,
)

Kind = TypeVar("Kind", bound=Component)
Seeds = Annotated[
    list[NonNegativeInt], BeforeValidator(as_list), AfterValidator(distinct), Field(min_length=1)
]
GivenTask = Literal["predcls", "sgcls"]
Commit = Annotated[str, Field(pattern="^[0-9a-f]{40}$")]
Shards = Annotated[int, Field(ge=1, le=1000)]
# Some keys of a section, checked once they have been laid over the rest.
Partial = Annotated[dict[str, Any], BeforeValidator(lambda value: value or {})]


class Preset(Section):
    short_side: Side
    shards: Shards
    threads: PositiveInt
    localizer: str
    model: ModelSettings
    training: TrainingSettings


class Overrides(Section):
    ram: Partial = Field(default_factory=dict)
    words: Partial = Field(default_factory=dict)
    model: Partial = Field(default_factory=dict)
    training: Partial = Field(default_factory=dict)
    seeds: Seeds | None = None


class DatasetEntry(Overrides):
    format: str | None
    root: UserPath | None
    detector: str
    matcher: str | None
    preset: str
    source: str | None
    localizer: str | None
    classes: Names | None
    limit: PositiveInt | None
    holdout: Annotated[float, Field(ge=0, lt=1)]
    subjects: PositiveInt | None
    synonyms: dict[str, Names]
    corrections: UserPath | None
    partly_labelled: bool
    skip_unreadable: bool
    shards: Shards | None
    compare: Names | None = None


class ExperimentEntry(Overrides):
    extends: str
    detector: str | None = None
    features: AnyFeatures | None = None
    matcher: str | None = None
    # These apply where it extends a localization method.
    localizer: str | None = None
    mil: Partial = Field(default_factory=dict)
    weights: Partial = Field(default_factory=dict)
    fast_rcnn: Partial = Field(default_factory=dict)


class Plus(Section):
    """The variant `plus` makes these changes. The user's `model` and `training` lie over them."""

    # The ones that it takes in place of a dataset's.
    detectors: dict[str, str] = Field(default_factory=dict)
    matchers: dict[str, str] = Field(default_factory=dict)
    model: Partial = Field(default_factory=dict)
    training: Partial = Field(default_factory=dict)


class Plugins(Section):
    plugins: Names

    @staticmethod
    def named_in(values: Mapping[str, Any]) -> list[str]:
        return Plugins.checked({"plugins": values.get("plugins") or []}).plugins


class Schema(Plugins):
    dataset_defaults: DatasetEntry
    format_defaults: dict[Name, Partial]
    datasets: dict[Name, DatasetEntry]
    formats: dict[Name, AnyFormat]
    detectors: dict[Name, AnyDetector]
    matchers: dict[Name, AnyMatcher]
    relation_models: dict[Name, AnyRelationModel]
    methods: dict[Name, AnyMethod]
    ram: Thresholds
    words: WordsSettings
    text_encoder: str
    glove: UserPath
    wordnet: UserPath
    gpu_partition: str | None
    revisions: dict[str, Commit]
    localizers: dict[Name, Localizer]
    presets: dict[Name, Preset]
    model: Partial
    training: Partial
    seeds: Seeds
    plus: Plus
    experiments: dict[Name, ExperimentEntry]
    compare: Names | None
    compare_methods: Names
    compare_given: Annotated[list[GivenTask], BeforeValidator(as_list)]

    def names(self, kind: type[Component]) -> list[str]:
        return [*dict.fromkeys([*getattr(self, kind.heading), *kind.names()])]

    def component(self, kind: type[Kind], name: str) -> Kind:
        """Return the named entry, or else the component of that name with its own defaults."""
        require(name, self.names(kind), kind.heading.removesuffix("s").replace("_", " "))
        entry = getattr(self, kind.heading).get(name)
        return entry or kind.named(name).checked({}, kind.heading, name)
