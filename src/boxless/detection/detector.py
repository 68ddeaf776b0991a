"""What a detector provides."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Annotated, ClassVar, NamedTuple, Self

from pydantic import BeforeValidator, Field, SerializeAsAny

from boxless.core.components import Component, Cost
from boxless.core.requirements import Requirement
from boxless.core.settings import Section
from boxless.detection.features import AnyFeatures, Features
from boxless.detection.synonyms import map_labels
from boxless.vocabulary import Vocabulary

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    import torch
    from numpy.typing import NDArray
    from torch import Tensor

ClassMap = Mapping[str, tuple[str, ...]]  # a detector's label -> the dataset's classes for it
Synonyms = Mapping[str, Sequence[str]]  # a class -> more labels for it

Pool = Callable[["Tensor", int], "Tensor"]  # (boxes_xyxy [P, 4], grid) -> [P, C, grid, grid]


@dataclass(frozen=True)
class Picture:
    video: str
    frame: int
    rgb: NDArray[np.uint8]  # [H, W, 3]


@dataclass(frozen=True)
class Detections:
    """A picture's detections have the detector's own labels, and are float32 on the CPU."""

    boxes_xyxy: Tensor  # [N, 4] in the picture's pixels
    confidences: Tensor  # [N]
    labels: Sequence[str]
    features: Tensor  # [N, F]; F is right even when N is 0
    # From the backbone pass already made. C is right even when P is 0. None with no feature map.
    pool: Pool | None = None
    # boxes_xyxy [P, 4] -> features [P, F] of boxes that it did not propose. With None, each takes
    # the features of the detection that overlaps it most.
    describe: Callable[[Tensor], Tensor] | None = None


class BatchDetector:
    """This loaded detector also takes several pictures at once."""

    def batch(self, pictures: Sequence[Picture]) -> list[Detections]:
        """Detect in pictures of one size. All features may stay on the device."""
        raise NotImplementedError

    def __call__(self, picture: Picture) -> Detections:
        (found,) = self.batch([picture])
        pool = found.pool
        on_cpu = None if pool is None else lambda boxes, grid: pool(boxes, grid).cpu()
        return replace(found, features=found.features.cpu(), pool=on_cpu)


class RunDetector:
    """This loaded detector sees the frames of a run together. `Detector.run_of` forms the runs."""

    def detect_run(self, pictures: Iterator[Picture]) -> Iterator[Detections]:
        """Yield each picture's detections in order. Nothing may carry over to the next run."""
        raise NotImplementedError

    def __call__(self, picture: Picture) -> Detections:
        (found,) = self.detect_run(iter([picture]))
        return found


class TypicalOutput(NamedTuple):
    """Disk space is estimated from these figures. docs/workflow.md says where they come from."""

    detections: float = 15  # a frame, when the dataset has 36 classes or more
    feature_width: int = 2048
    union_channels: int = 2048


class Detector(Component):
    heading: ClassVar[str] = "detectors"
    sees_new_videos: ClassVar[bool] = True
    has_features: ClassVar[bool] = True  # of its own
    default_matcher: ClassVar[str] = "layout"  # of a dataset that names none
    default_compare: ClassVar[tuple[str, ...]] = ("sttran_baseline", "sttran_full")  # likewise

    union_grid: Annotated[int, Field(ge=0, le=7)] = 1
    # Left out of a job's settings while it is null, so that it reruns nothing.
    features: Annotated[AnyFeatures | None, Field(exclude_if=lambda value: not value)] = None
    _learned: Path = Path()  # not a setting: it lies in the results, and later in a model's folder

    def load(self, vocabulary: Vocabulary, device: torch.device) -> Callable[[Picture], Detections]:
        raise NotImplementedError

    def load_for(
        self, vocabulary: Vocabulary, device: torch.device, class_map: ClassMap
    ) -> Callable[[Picture], Detections]:
        """Override this in place of `load` if the detector must know which labels are wanted."""
        return self.load(vocabulary, device)

    @property
    def learns_with(self) -> str | None:
        """Name the localization method whose detector/ folder it needs, as `learned`."""
        return None

    @property
    def learned(self) -> Path:
        return self._learned

    def labels(self, vocabulary: Vocabulary) -> Sequence[str]:
        """List all the labels that it can give, without loading any weights."""
        return vocabulary.classes

    def warns_of_unreached(self, vocabulary: Vocabulary) -> bool:
        return True

    def reached_classes(self, vocabulary: Vocabulary, synonyms: Synonyms) -> ClassMap:
        return map_labels(self.labels(vocabulary), vocabulary, synonyms)

    def at_size(self, short_side: int) -> Self:
        """Return it with the preset's size of pictures, if it takes one and has none."""
        return self

    def described_by(self, features: Features | None) -> Self:
        return self.model_copy(update={"features": features})

    @property
    def feature_origin(self) -> str:
        """Detectors with the same origin give features that one model can read."""
        network = self.features.model if self.features else getattr(self, "model", self.name)
        return PurePath(network).name

    def all_requirements(self) -> list[Requirement]:
        """List its requirements, with any models that a stored detector's own folder names."""
        return self.requirements("")

    def run_of(self, frame: int) -> int:
        """A video's frames with the same value form a run. The value must not fall as they rise."""
        return frame

    def frame_files(self, video: str, frame: int) -> list[Path]:
        """List the files that it reads for this frame, beside the picture."""
        return []

    def check_frames(self, frames: pd.DataFrame) -> None:
        """Raise if it could not serve these FRAMES."""

    def check_sizes(self, frames: pd.DataFrame, root: Path) -> None:
        """Raise, before any is decoded, if it would refuse the pictures of these FRAMES."""

    def union_source(self, name: str) -> str | None:
        """Name the network that makes its union features, given its own `name`."""
        return name

    @property
    def cost(self) -> Cost:
        return Cost(3000, 5, 0.3)

    @property
    def typical_output(self) -> TypicalOutput:
        return TypicalOutput()


AnyDetector = Annotated[SerializeAsAny[Detector], BeforeValidator(Detector.of)]


class ProposalSettings(Section):
    """These settings decide a cache of proposals, given the pictures and the vocabulary."""

    detector: AnyDetector
    synonyms: dict[str, list[str]]

    def with_learned(self, folder: Path) -> Self:
        detector = self.detector.model_copy()
        detector._learned = folder
        return self.model_copy(update={"detector": detector})

    def described_by(self, features: Features | None) -> Self:
        return self.model_copy(update={"detector": self.detector.described_by(features)})

    @property
    def feature_source(self) -> FeatureSource:
        features, grid = self.detector.features, self.detector.union_grid
        return BackboneSource(features=features, union_grid=grid) if features else self


class BackboneSource(Section):
    """These settings decide a backbone's features, given the pictures and the boxes."""

    features: Features
    union_grid: int


FeatureSource = BackboneSource | ProposalSettings


def unreached_classes(
    class_map: ClassMap,
    vocabulary: Vocabulary,
    dataset: str | None,
    labels: pd.DataFrame | None = None,
) -> tuple[str, bool]:
    """Say what the detector cannot find, how many `labels` that costs, and whether all is lost."""
    reached = {name for classes in class_map.values() for name in classes}
    missed = [name for name in vocabulary.classes if name not in reached]
    if not missed:
        return "", False
    roles = {"subject": vocabulary.subject_classes}
    if reached.isdisjoint(vocabulary.lone_subjects) and vocabulary.object_classes:
        roles["object"] = vocabulary.object_classes
    costs = [
        f"That is every {r} class. " for r, names in roles.items() if reached.isdisjoint(names)
    ]
    is_fatal = bool(costs)
    if labels is not None and len(labels):
        classes = labels[["subject_class", "object_class"]]
        counts, lost = classes.stack().value_counts(), int(classes.isin(missed).any(axis=1).sum())
        missed = [f"{name} ({counts[name]:,})" if name in counts else name for name in missed]
        costs.insert(0, f"That leaves {lost:,} of {len(labels):,} labels without a candidate. ")
        is_fatal |= lost == len(labels)
    fault = f"The detector can never propose: {', '.join(missed)}. {''.join(costs)}"
    if dataset:  # a stored model has no settings to change
        fault += "The dataset's setting synonyms gives a class some of the detector's labels. "
        fault += another_detector(dataset)
    return fault.rstrip(), is_fatal


def another_detector(dataset: str) -> str:
    return (
        "The detector learned finds from your labels the classes that its base lacks. "
        "The detector open looks for any class by its name. "
        "To use it, take any detector of this dataset out of config.yaml, and add this line: "
        f"datasets: {{'{dataset}': {{detector: open}}}}"
    )
