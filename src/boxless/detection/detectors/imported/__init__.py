"""Detections that PLA, PAWS or TRKT made: VIDEO/FRAME/{dets,feat}.npy."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from boxless.core.components import Cost
from boxless.core.errors import BoxlessError, listing
from boxless.core.requirements import RequiredFile, RequiredModel, Requirement
from boxless.core.settings import UserPath
from boxless.data.media.names import frame_file_name, path_inside
from boxless.detection.detector import ClassMap, Detections, Picture, Synonyms, TypicalOutput
from boxless.detection.detectors.vinvl.labels import WithVinvlLabels, linked_classes
from boxless.storage.pickles import load_pickled_array
from boxless.vocabulary import Vocabulary

DETECTIONS_FILE, FEATURES_FILE = "dets.npy", "feat.npy"
Array = NDArray[np.float32]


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


class FolderReader:
    def __init__(self, root: Path, labels: Sequence[str]) -> None:
        self.labels = labels  # numbered from 1
        self.width, self.width_source = _feature_width(root)

    def read(self, folder: Path) -> tuple[Array, Array, list[str], Array]:
        """Return a frame's corners [N, 4], confidences [N], labels and features [N, F]."""
        for path in (folder, folder / DETECTIONS_FILE, folder / FEATURES_FILE):
            if not path.exists():
                raise BoxlessError(
                    f"{path} is missing. Every listed frame needs a folder with "
                    f"{DETECTIONS_FILE} and {FEATURES_FILE}, even one without detections."
                )
        boxes, confidences, labels = _read_detections(folder / DETECTIONS_FILE, self.labels)
        features = _read_features(folder / FEATURES_FILE)
        if len(features) != len(boxes):
            raise BoxlessError(
                f"{folder} has {len(boxes)} detections in {DETECTIONS_FILE} and {len(features)} "
                f"features in {FEATURES_FILE}. Both files must come from one run."
            )
        if len(features) and features.shape[1] != self.width:
            raise BoxlessError(
                f"{folder / FEATURES_FILE} has features of width {features.shape[1]}, and "
                f"{self.width_source} of width {self.width}. All must come from one detector."
            )
        return boxes, confidences, labels, features.reshape(len(boxes), self.width)


def _feature_width(root: Path) -> tuple[int, Path]:
    """Find the width, and the file that shows it. A frame without detections often does not."""
    for path in root.glob(f"*/*/**/{FEATURES_FILE}"):
        if len(features := _read_features(path)):
            return features.shape[1], path
    raise BoxlessError(
        f"{root} has no detections in the form VIDEO/000001.png/{FEATURES_FILE}. "
        "Point the detector's setting `root` at the folder that holds the videos' folders."
    )


def _read_detections(path: Path, labels: Sequence[str]) -> tuple[Array, Array, list[str]]:
    """Return corners [N, 4], confidences [N] and label names."""
    records = load_pickled_array(path).ravel()

    def column(key: str, width: int) -> Array:
        try:
            rows = [np.asarray(record[key], np.float32).reshape(width) for record in records]
        except (LookupError, TypeError, ValueError) as error:
            raise BoxlessError(
                f"{path} must hold a dictionary for each detection, with four numbers as 'rect' "
                f"and one each as 'conf' and 'class'. A '{key}' is missing or has another form."
            ) from error
        values = np.array(rows, np.float32).reshape(-1, width)
        if not np.isfinite(values).all():
            raise BoxlessError(f"{path} has a '{key}' that is not a finite number.")
        return values

    boxes, confidences, numbers = column("rect", 4), column("conf", 1), column("class", 1)[:, 0]
    if (unknown := numbers[(numbers < 1) | (numbers > len(labels)) | (numbers % 1 != 0)]).size:
        raise BoxlessError(
            f"{path} has class {unknown[0]:g}, and the classes run from 1 to {len(labels)}. Check "
            "the setting class_space: vinvl for PLA's folders, dataset for PAWS's and TRKT's."
        )
    return boxes, confidences[:, 0], [labels[int(number) - 1] for number in numbers]


def _read_features(path: Path) -> Array:
    """Return [N, F], or [0, 0] for a frame without detections."""
    stored = load_pickled_array(path)
    if stored.size == 0:
        return np.empty((0, 0), np.float32)
    try:
        features = np.stack([np.asarray(row, np.float32) for row in stored])
    except (TypeError, ValueError) as error:
        raise BoxlessError(f"{path} must hold one row of numbers for each detection.") from error
    if features.ndim != 2:
        raise BoxlessError(f"{path} has shape {list(features.shape)}, not [detections, width].")
    if not np.isfinite(features).all():
        raise BoxlessError(f"{path} has values that are not finite.")
    return features
