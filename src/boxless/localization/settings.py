"""Settings of localization."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    TypeAdapter,
)

from boxless.core.requirements import TOKENIZER, RequiredFile, RequiredModel, Requirement
from boxless.core.settings import Section, Side

SCHEMES = ("lw", "cw", "aw")  # label, contrast and area weighting
NEAREST_DETECTORS = 3


class BackboneSettings(Section):
    model: str | None
    side: Side
    tuned_layers: PositiveInt

    def requirements(self, setting: str) -> list[Requirement]:
        return [RequiredModel(self.model, f"{setting}.model")] if self.model else []


class PatchSettings(Section):
    model: str | None
    side: Side
    names: str | None
    precision: Literal["auto", "float32", "bfloat16"]

    @property
    def arrays(self) -> tuple[str, ...]:
        """Name the arrays that are stored for each picture."""
        return ("looks", "meanings") if self.names else ("looks",)

    def requirements(self, setting: str) -> list[Requirement]:
        models = {"model": (self.model, ()), "names": (self.names, (TOKENIZER,))}
        return [
            RequiredModel(name, f"{setting}.{key}", companions)
            for key, (name, companions) in models.items()
            if name
        ]


class PatchTraining(Section):
    name_worth: NonNegativeFloat
    closer_looks: NonNegativeInt
    epochs: PositiveInt
    most_pictures: PositiveInt


class WindowSettings(Section):
    count: Annotated[int, Field(ge=2, le=10_000)]
    long_side: Side
    smallest_area: Annotated[float, Field(gt=0, lt=1)]


class SegmenterSettings(Section):
    width: PositiveInt
    epochs: PositiveInt
    learning_rate: PositiveFloat


class TransferSettings(Section):
    neighbours: PositiveInt
    criterion: Literal["corloc", "rank"]


class MilSettings(Section):
    rounds: PositiveInt
    folds: PositiveInt
    negatives: PositiveInt
    regularisation: PositiveFloat


class CueWeights(Section):
    objectness: NonNegativeFloat
    transfer: NonNegativeFloat
    detectors: NonNegativeFloat


class FastRcnnSettings(Section):
    rounds: PositiveInt
    width: PositiveInt
    head_epochs: NonNegativeInt
    epochs: PositiveInt
    windows_per_image: Annotated[int, Field(ge=4)]
    learning_rate: PositiveFloat
    backbone_learning_rate: NonNegativeFloat


class Localizer(Section):
    patches: PatchSettings
    backbone: BackboneSettings
    windows: WindowSettings
    segmenter: SegmenterSettings
    transfer: TransferSettings
    mil: MilSettings
    weights: CueWeights
    fast_rcnn: FastRcnnSettings
    seed: NonNegativeInt

    @classmethod
    def from_sections(cls, sections: Mapping[str, Any]) -> Self:
        """Build a localizer that has only the sections that a job was given."""
        kinds: Any = {name: field.annotation for name, field in cls.model_fields.items()}
        return cls.model_construct(
            **{name: TypeAdapter(kinds[name]).validate_python(sections[name]) for name in sections}
        )


def wordnet_files(folder: Path) -> list[RequiredFile]:
    origin = (
        "WordNet 3.0: the package wordnet-base of Debian and Ubuntu, or the dict folder from "
        "https://wordnet.princeton.edu"
    )
    names = ("data.noun", "index.noun", "cntlist.rev")
    return [RequiredFile(folder / name, origin, "wordnet") for name in names]


def source_model_stages(measure: str) -> tuple[str, ...]:
    """Name the stages of the source that `SourceModel` reads."""
    return (
        "source_classes",
        "source_cooccurrence",
        "source_segmenter",
        f"{measure}/source_parameters",
    )


def uses_source(stages: Iterable[str]) -> bool:
    return any(re.search(r"source_|_cues|similarity", stage) for stage in stages)
