"""What a localization method provides: one box for each training label."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field, SerializeAsAny

from boxless.core.components import Component
from boxless.localization.settings import NEAREST_DETECTORS, Localizer

if TYPE_CHECKING:
    import pandas as pd
    import torch

    from boxless.localization.network import Locator
    from boxless.storage.image_arrays import ImageArrays

Measure = Literal["app", "sem"]  # the similarity of classes: by appearance, or by WordNet


@dataclass(frozen=True)
class LabelledImages:
    """This is all that a method may see."""

    images: pd.DataFrame  # `image`, `split`, `path`, `width` and `height`
    labels: pd.DataFrame  # `image` and `class_name` of each box that is wanted
    localizer: Localizer  # with its `seed`, and the method's `sections`
    device: Callable[[], torch.device]
    files: Mapping[str, Any]  # the path or paths of each of its `inputs`
    progress: Path | None = None

    def arrays(self, stage: str, name: str) -> ImageArrays:
        """Open a stage's arrays called `name`, by image. They are empty unless it is an input."""
        from boxless.storage.image_arrays import ImageArrays

        return ImageArrays(self.files.get(stage, []), name)


class Method(Component):
    heading: ClassVar[str] = "methods"
    sections: ClassVar[tuple[str, ...]] = ()  # of the localizer, that it reads
    trains_detector: ClassVar[bool] = False  # otherwise a Fast R-CNN is trained on its boxes
    detector_inputs: ClassVar[tuple[str, ...]] = ("windows", "feature_maps")  # on the test split

    @property
    def inputs(self) -> tuple[str, ...]:
        """Name the further stages that it reads, such as `windows` and `feature_maps`."""
        return ()

    @property
    def first_method(self) -> str | None:
        """Name the method whose boxes it gets as the input `first_boxes`."""
        return None

    @property
    def needs_negatives(self) -> bool:
        """Say whether each class needs training images that lack it."""
        return False

    def boxes(self, task: LabelledImages) -> pd.DataFrame:
        """Return the labels, with corners `x1`, `y1`, `x2`, `y2` in pixels and a `confidence`."""
        raise NotImplementedError

    def locate(self, task: LabelledImages) -> tuple[pd.DataFrame, Locator | None]:
        """Return the `boxes`, and the method's detector if it trains one."""
        return self.boxes(task), None


class CuedMethod(Method):
    """These settings choose the cues that join a method's appearance model."""

    objectness: bool = True
    transfer: Measure | None = None
    schemes: tuple[Literal["lw", "cw", "aw"], ...] = ("lw", "cw", "aw")
    detectors: Measure | None = None
    nearest_detectors: Annotated[int, Field(ge=1, le=NEAREST_DETECTORS)] = 1

    @property
    def inputs(self) -> tuple[str, ...]:
        cues = {"transfer_cues": self.transfer, "detector_cues": self.detectors}
        return "windows", *(f"{measure}/{kind}" for kind, measure in cues.items() if measure)


AnyMethod = Annotated[SerializeAsAny[Method], BeforeValidator(Method.of)]
