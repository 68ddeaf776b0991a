"""Settings of localization, and what a method's name stands for."""

from itertools import combinations
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from boxless.core.requirements import RequiredFile, RequiredModel, Requirement
from boxless.core.settings import Section, UserPath

Side = Annotated[int, Field(ge=32, le=2048)]


class ImageSetSettings(Section):
    """What is read from a target or a source."""

    format: str
    root: UserPath
    classes: list[str] | None
    limit: PositiveInt | None
    skip_unreadable: bool
    holdout: float = 0


class BackboneSettings(Section):
    model: str | None
    side: Side
    tuned_layers: PositiveInt

    def requirements(self, setting: str) -> list[Requirement]:
        return [RequiredModel(self.model, f"{setting}.model")] if self.model else []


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
    backbone: BackboneSettings
    windows: WindowSettings
    segmenter: SegmenterSettings
    transfer: TransferSettings
    mil: MilSettings
    weights: CueWeights
    fast_rcnn: FastRcnnSettings
    seed: NonNegativeInt


def wordnet_files(folder: Path) -> list[RequiredFile]:
    origin = (
        "WordNet 3.0: the package wordnet-base of Debian and Ubuntu, or the dict folder from "
        "https://wordnet.princeton.edu"
    )
    names = ("data.noun", "index.noun", "cntlist.rev")
    return [RequiredFile(folder / name, origin, "wordnet") for name in names]


SCHEMES = ("lw", "cw", "aw")  # label, contrast and area weighting
NEAREST_DETECTORS = 3


class Method(NamedTuple):
    """The cues that join the appearance model. `app` and `sem` name a class similarity."""

    objectness: bool = True
    transfer: str | None = None
    schemes: tuple[str, ...] = SCHEMES
    detectors: str | None = None
    nearest_detectors: int = 1
    learns: bool = True  # otherwise the cues alone choose
    starts_from: str | None = None  # Deep MIL goes on from this method's boxes


_BASIC = {
    "mil": Method(objectness=False),
    "mil_objectness": Method(),
    "tst_app_plain": Method(objectness=False, transfer="app"),
    "tst_app": Method(transfer="app"),
    "tst_sem": Method(transfer="sem"),
    "dt": Method(objectness=False, detectors="app", learns=False),
    "dt_mil": Method(detectors="app"),
}
_DEEP = {
    "deep_mil": Method(starts_from="mil_objectness"),
    "deep_tst_app": Method(transfer="app", starts_from="tst_app"),
    "deep_tst_sem": Method(transfer="sem", starts_from="tst_sem"),
    "deep_tst_app_dets": Method(
        transfer="app", detectors="sem", nearest_detectors=NEAREST_DETECTORS, starts_from="tst_app"
    ),
}
_PARTIAL = {
    "_".join(("tst_app_plain", *schemes)): Method(objectness=False, transfer="app", schemes=schemes)
    for count in (1, 2)
    for schemes in combinations(SCHEMES, count)
}
METHODS = _BASIC | _DEEP | _PARTIAL
COMPARED = ("mil_objectness", "tst_app")  # in a report, unless the dataset has its own `compare`
ABLATION = ("mil", *_PARTIAL, "tst_app_plain")
