"""Settings of the detector back ends, and the files that each needs."""

from typing import Annotated, Literal

from pydantic import Field, JsonValue, NonNegativeInt, PositiveInt

from boxless.core.requirements import IMAGE_PROCESSOR, RequiredFile, RequiredModel, Requirement
from boxless.core.settings import Fraction, Precision, Section, UserPath

VINVL_ORIGIN = (
    "VinVL's authors. The links in the model zoo of scene_graph_benchmark are dead, and "
    "https://github.com/pzzhang/VinVL/issues/32 has their replacements, which we could not try"
)


def another_detector(dataset: str) -> str:
    return (
        "The detectors owlv2 and groundingdino are downloaded, and look for any class by name. "
        f"To use one, put this line in config.yaml: datasets: {{{dataset}: {{detector: owlv2}}}}"
    )


class BaseDetectorSettings(Section):
    union_grid: Annotated[int, Field(ge=0, le=7)]

    def requirements(self, setting: str) -> list[Requirement]:
        """What must exist before the detector named by the dotted `setting` can run."""
        return []


class HubSettings(BaseDetectorSettings):
    backend: Literal["hub"]
    model: str
    short_side: Annotated[int, Field(ge=32, le=4096)] | None
    score_threshold: Fraction
    nms_iou: Fraction
    max_detections: PositiveInt
    precision: Precision

    def requirements(self, setting: str) -> list[Requirement]:
        return [RequiredModel(self.model, f"{setting}.model", (IMAGE_PROCESSOR,))]


class VinvlLabelSettings(BaseDetectorSettings):
    label_map: UserPath
    class_map: UserPath | None

    def requirements(self, setting: str) -> list[Requirement]:
        needed: list[Requirement] = [
            RequiredFile(self.label_map, VINVL_ORIGIN, f"{setting}.label_map")
        ]
        if self.class_map:
            origin = "https://github.com/zjucsq/PLA"
            needed.append(RequiredFile(self.class_map, origin, f"{setting}.class_map"))
        return needed


class VinvlSettings(VinvlLabelSettings):
    backend: Literal["vinvl"]
    weights: UserPath
    architecture: dict[str, JsonValue]
    score_threshold: Fraction
    min_detections: NonNegativeInt
    max_detections: PositiveInt
    precision: Precision

    def requirements(self, setting: str) -> list[Requirement]:
        weights = RequiredFile(self.weights, VINVL_ORIGIN, f"{setting}.weights")
        return [weights, *super().requirements(setting)]


class ImportedSettings(VinvlLabelSettings):
    backend: Literal["imported"]
    root: UserPath
    class_space: Literal["dataset", "vinvl"]
    union_backbone: str | None

    def requirements(self, setting: str) -> list[Requirement]:
        origin = "the detection step of PLA, PAWS or TRKT"
        needed: list[Requirement] = [RequiredFile(self.root, origin, f"{setting}.root")]
        if self.class_space == "vinvl":
            needed += super().requirements(setting)
        if self.union_backbone:
            needed.append(RequiredModel(self.union_backbone, f"{setting}.union_backbone"))
        return needed


class PixelSettings(BaseDetectorSettings):
    backend: Literal["pixels"]


DetectorSettings = Annotated[
    HubSettings | VinvlSettings | ImportedSettings | PixelSettings, Field(discriminator="backend")
]


class ProposalSettings(Section):
    """All that decides a cache of proposals, given the pictures and the vocabulary."""

    detector: DetectorSettings
    synonyms: dict[str, list[str]]
