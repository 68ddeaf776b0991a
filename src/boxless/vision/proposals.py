"""A picture's detections under the dataset's classes, their pairs, and features of both."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor
from tqdm import tqdm

from boxless.core.boxes import CORNERS, Floats, enclosing
from boxless.core.errors import BoxlessError
from boxless.data.media.pictures import read_pictures
from boxless.data.vocabulary import Vocabulary
from boxless.storage.resuming import one_by_one
from boxless.storage.tables import DETECTIONS, PAIRS
from boxless.vision.detector import (
    Picture,
    ProposalSettings,
    unreached_classes,
)
from boxless.vision.shard import Proposals, read_proposals, write_proposals

log = logging.getLogger(__name__)

UNIONS_AT_ONCE = 64  # in single precision, a crowd's 7×7 unions would take gigabytes


class Proposer:
    """A detector at the service of one dataset."""

    def __init__(
        self,
        settings: ProposalSettings,
        vocabulary: Vocabulary,
        device: torch.device,
        dataset: str = "NAME",
    ) -> None:
        self.class_map = settings.detector.reached_classes(vocabulary, settings.synonyms)
        fault, is_fatal = unreached_classes(self.class_map, vocabulary, dataset)
        if is_fatal:
            raise BoxlessError(fault)
        if fault:
            log.warning("%s", fault)
        self.detector = settings.detector.load(vocabulary, device)
        self.vocabulary = vocabulary
        self.union_grid = settings.detector.union_grid

    @torch.inference_mode()
    def __call__(self, picture: Picture) -> Proposals:
        found = self.detector(picture)
        ranking = found.confidences.argsort(descending=True, stable=True).tolist()
        mapped = [(i, name) for i in ranking for name in self.class_map.get(found.labels[i], ())]
        kept = [index for index, _ in mapped]
        classes = np.array([name for _, name in mapped], dtype=str)
        boxes, confidences = found.boxes_xyxy[kept].numpy(), found.confidences[kept].numpy()
        subjects, objects = candidate_pairs(classes, self.vocabulary)

        def columns(prefix: str, rows: NDArray[np.intp] | slice) -> dict[str, Floats]:
            corners = {prefix + name: boxes[rows, axis] for axis, name in enumerate(CORNERS)}
            return {f"{prefix}confidence": confidences[rows], **corners}

        frame = {"video": picture.video, "frame": picture.frame}
        detections = {
            "detection": np.arange(len(kept)),
            "class_name": classes,
            "detector_label": np.array([found.labels[index] for index in kept], dtype=str),
            **columns("", slice(None)),
        }
        pairs = {
            "subject": subjects,
            "object": objects,
            "subject_class": classes[subjects],
            "object_class": classes[objects],
            **columns("subject_", subjects),
            **columns("object_", objects),
            "width": picture.rgb.shape[1],
            "height": picture.rgb.shape[0],
        }
        return Proposals(
            detections=DETECTIONS.concat([pd.DataFrame(frame | detections)]),
            pairs=PAIRS.concat([pd.DataFrame(frame | pairs)]),
            features=_half(found.features[kept]),
            union=self._unions(found.pool, enclosing(boxes[subjects], boxes[objects])),
        )

    def _unions(
        self, pool: Callable[[Tensor, int], Tensor] | None, boxes_xyxy: Floats
    ) -> NDArray[np.float16] | None:
        if pool is None or self.union_grid == 0:
            return None
        chunks = torch.from_numpy(boxes_xyxy).split(UNIONS_AT_ONCE)
        return np.concatenate([_half(pool(chunk, self.union_grid)) for chunk in chunks])


def candidate_pairs(
    classes: NDArray[np.str_], vocabulary: Vocabulary
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Subjects [P] and objects [P], as positions in a frame's `classes`, most confident first."""
    subjects = np.flatnonzero(np.isin(classes, vocabulary.subject_classes))
    objects = np.flatnonzero(np.isin(classes, vocabulary.object_classes))
    rows, columns = np.nonzero(subjects[: vocabulary.max_subjects, None] != objects)
    return subjects[rows], objects[columns]


def write_shard(
    pictures: pd.DataFrame,
    vocabulary: Vocabulary,
    settings: ProposalSettings,
    device: torch.device,
    folder: Path,
    progress: Path | None = None,
    dataset: str = "NAME",
) -> None:
    """Detect in each of `pictures` (a table of PICTURES), and store the result as `folder`.

    Finished videos are kept in `progress`, where a later call finds them.
    """
    rows_of: Any = pictures.groupby("video").indices

    def detect(videos: Sequence[str]) -> Iterator[Iterable[Proposals]]:
        propose = Proposer(settings, vocabulary, device, dataset)
        rows = pictures.iloc[np.concatenate([rows_of[video] for video in videos])]
        loaded = map(
            Picture, rows["video"], rows["frame"], read_pictures(rows["path"], device.type)
        )
        found = map(propose, tqdm(loaded, "Detecting", len(rows), unit="frame", disable=None))
        for video in videos:
            yield islice(found, len(rows_of[video]))
        next(found, None)  # completes the bar

    parts = one_by_one(
        sorted(rows_of), detect, progress, write_proposals, lambda part: [read_proposals(part)]
    )
    write_proposals(chain.from_iterable(parts), folder)


def _half(features: Tensor) -> NDArray[np.float16]:
    limit = torch.finfo(torch.float16).max  # beyond it lies infinity, which would ruin training
    return features.clamp(-limit, limit).half().numpy()
