"""Detections that PLA, PAWS or TRKT made: VIDEO/FRAME/{dets,feat}.npy."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal

from boxless.core.components import Cost
from boxless.core.errors import BoxlessError, listing
from boxless.core.requirements import RequiredFile, RequiredModel, Requirement
from boxless.core.settings import UserPath
from boxless.data.media.names import frame_file_name, path_inside
from boxless.detection.detector import ClassMap, Detections, Picture, Synonyms, TypicalOutput
from boxless.detection.detectors.imported.folders import (
    DETECTIONS_FILE,
    FEATURES_FILE,
    FolderReader,
)
from boxless.detection.detectors.vinvl.labels import WithVinvlLabels, linked_classes
from boxless.vocabulary import Vocabulary


class ImportedDetector(WithVinvlLabels, name="imported"):
    sees_new_videos: ClassVar[bool] = False

    root: UserPath
    class_space: Literal["dataset", "vinvl"]
    union_backbone: str | None

    def load(self, vocabulary: Vocabulary, device: Any) -> Callable[[Picture], Detections]:
        import torch

        from boxless.detection.backbones import load_backbone

        reader, backbone = FolderReader(self.root, self.labels(vocabulary)), None
        if self.union_backbone and self.union_grid:
            backbone = load_backbone(self.union_backbone).to(device)

        def detect(picture: Picture) -> Detections:
            *own, labels, features = reader.read(self._folder(picture.video, picture.frame))
            boxes, confidences = map(torch.tensor, own)
            pool = backbone.pooling(picture.rgb) if backbone else None
            return Detections(boxes, confidences, labels, torch.tensor(features), pool)

        return detect

    def _folder(self, video: str, frame: int) -> Path:
        return path_inside(self.root, video) / frame_file_name(frame)

    def labels(self, vocabulary: Vocabulary) -> Sequence[str]:
        return super().labels(vocabulary) if self.class_space == "vinvl" else vocabulary.classes

    def reached_classes(self, vocabulary: Vocabulary, synonyms: Synonyms) -> ClassMap:
        if self.class_space == "vinvl":
            return super().reached_classes(vocabulary, synonyms)
        # The folder's author has mapped the labels already, so our synonym table stays out of it.
        links = {(name, name) for name in vocabulary.classes}
        return linked_classes(links, vocabulary.classes, vocabulary, synonyms)

    def requirements(self, setting: str) -> list[Requirement]:
        origin = "the detection step of PLA, PAWS or TRKT"
        root = RequiredFile(self.root, origin, f"{setting}.root", by_frame=True)
        needed: list[Requirement] = [root]
        if self.class_space == "vinvl":
            needed += super().requirements(setting)
        if self.union_backbone:
            needed.append(RequiredModel(self.union_backbone, f"{setting}.union_backbone"))
        return needed

    def frame_files(self, video: str, frame: int) -> list[Path]:
        folder = self._folder(video, frame)
        return [folder / DETECTIONS_FILE, folder / FEATURES_FILE]

    def check_frames(self, frames: Any) -> None:
        needed = map(self.frame_files, frames["video"], frames["frame"])
        if missing := [str(own[0].parent) for own in needed if not all(map(Path.is_file, own))]:
            heading = f"Frames without an imported {DETECTIONS_FILE} and {FEATURES_FILE}"
            raise BoxlessError(listing(heading, missing))

    def union_source(self, name: str) -> str | None:
        return self.union_backbone

    @property
    def cost(self) -> Cost:
        return Cost(1000, 1, 0.1) if self.union_backbone else Cost(0, 0.05)

    @property
    def typical_output(self) -> TypicalOutput:
        return TypicalOutput() if self.union_backbone else TypicalOutput(union_channels=0)
