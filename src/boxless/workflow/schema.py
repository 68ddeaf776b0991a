"""The shape of config.yaml."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeInt, PositiveInt

from boxless.core.settings import Name, Section, UserPath
from boxless.localization.settings import Localizer
from boxless.scene_graphs.matching.settings import MatcherSettings, Thresholds
from boxless.scene_graphs.settings import ModelSettings, TrainingSettings
from boxless.vision.settings import DetectorSettings


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int) else value


def _distinct(values: list[Any]) -> list[Any]:
    return list(dict.fromkeys(values))


Names = Annotated[list[str], BeforeValidator(_as_list), AfterValidator(_distinct)]
Seeds = Annotated[
    list[NonNegativeInt], BeforeValidator(_as_list), AfterValidator(_distinct), Field(min_length=1)
]
Shards = Annotated[int, Field(ge=1, le=1000)]
# Some keys of a section, checked once they have been laid over the rest.
Partial = Annotated[dict[str, Any], BeforeValidator(lambda value: value or {})]


class Preset(Section):
    short_side: Annotated[int, Field(ge=32, le=4096)]
    shards: Shards
    threads: PositiveInt
    localizer: str
    model: ModelSettings
    training: TrainingSettings


class Overrides(Section):
    ram: Partial = Field(default_factory=dict)
    model: Partial = Field(default_factory=dict)
    training: Partial = Field(default_factory=dict)
    seeds: Seeds | None = None


class DatasetEntry(Overrides):
    format: str | None
    root: UserPath | None
    detector: str
    matcher: str
    preset: str
    source: str | None
    localizer: str | None
    classes: Names | None
    limit: PositiveInt | None
    holdout: Annotated[float, Field(ge=0, lt=1)]
    subjects: PositiveInt | None
    synonyms: dict[str, Names]
    skip_unreadable: bool
    shards: Shards | None
    compare: Names | None = None


class ExperimentEntry(Overrides):
    extends: str
    detector: str | None = None
    matcher: str | None = None


class Schema(Section):
    dataset_defaults: DatasetEntry
    datasets: dict[Name, DatasetEntry]
    detectors: dict[Name, DetectorSettings]
    matchers: dict[Name, MatcherSettings]
    ram: Thresholds
    text_encoder: str
    glove: UserPath
    wordnet: UserPath
    gpu_partition: str | None
    localizers: dict[Name, Localizer]
    presets: dict[Name, Preset]
    model: Partial
    training: Partial
    seeds: Seeds
    experiments: dict[Name, ExperimentEntry]
    compare: Names
