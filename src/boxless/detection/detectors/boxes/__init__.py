"""Boxes that any other tool found, from a COCO JSON file or a table."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from pydantic import PositiveInt

from boxless.core.components import Cost
from boxless.core.errors import BoxlessError
from boxless.core.requirements import RequiredFile, Requirement
from boxless.core.settings import Fraction, UserPath
from boxless.detection.detector import Detections, Detector, Picture, TypicalOutput
from boxless.vocabulary import Vocabulary

if TYPE_CHECKING:
    from boxless.detection.detectors.boxes.listed import ListedBoxes


class BoxesDetector(Detector, name="boxes"):
    version: ClassVar[int] = 2
    sees_new_videos: ClassVar[bool] = False
    has_features: ClassVar[bool] = False
    cost: ClassVar[Cost] = Cost(1000, 0.05)
    typical_output: ClassVar[TypicalOutput] = TypicalOutput(feature_width=0, union_channels=0)

    path: UserPath
    ids: UserPath | None
    score_threshold: Fraction
    max_detections: PositiveInt

    @classmethod
    def in_place_of(cls, trained_with: Detector, path: Path) -> Self:
        """Give a stored model the boxes of `path`, chosen and described as in its training."""
        if not trained_with.features:
            raise BoxlessError(
                f"This model reads the features of its own detector, {trained_with.name}, so it "
                "cannot take another tool's boxes. Train one with the setting `features`."
            )
        if not path.is_file():
            raise BoxlessError(f"There is no file of boxes {path}.")
        own = {"backend": "boxes", "path": path, "ids": None}
        usual = {"score_threshold": 0, "max_detections": 100}
        shared = {k: value for k, value in trained_with if k in (*usual, "features", "union_grid")}
        return cls.checked(usual | shared | own)

    @cached_property
    def listed(self) -> ListedBoxes:
        from boxless.detection.detectors.boxes.listed import ListedBoxes

        return ListedBoxes(self.path, self.ids)

    def load(self, vocabulary: Vocabulary, device: Any) -> Callable[[Picture], Detections]:
        import torch

        def detect(picture: Picture) -> Detections:
            boxes, scores, labels = self.listed.on(picture)
            kept = (-scores).argsort(kind="stable")[: self.max_detections]
            kept = kept[scores[kept] >= self.score_threshold]
            corners, confidences = torch.tensor(boxes[kept]), torch.tensor(scores[kept])
            return Detections(corners, confidences, list(labels[kept]), torch.empty(len(kept), 0))

        return detect

    def labels(self, vocabulary: Vocabulary) -> Sequence[str]:
        return self.listed.labels

    def check_frames(self, frames: Any) -> None:
        self.listed.check(frames)

    def check_sizes(self, frames: Any, root: Path) -> None:
        self.listed.check_sizes(frames, root)

    def requirements(self, setting: str) -> list[Requirement]:
        files = {"path": "any detector", "ids": "the dataset on which that detector ran"}
        return [
            RequiredFile(path, origin, f"{setting}.{key}")
            for key, origin in files.items()
            if (path := getattr(self, key))
        ]
