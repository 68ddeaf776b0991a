"""A picture's detections under the dataset's classes, their pairs, and features of both."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor
from tqdm import tqdm

from boxless.core.batching import Batcher, batch_size
from boxless.core.boxes import enclosing
from boxless.core.devices import fetch, send
from boxless.core.errors import BoxlessError
from boxless.data.media.pictures import read_pictures
from boxless.data.vocabulary import Vocabulary
from boxless.vision.detector import Detections, Picture, ProposalSettings, unreached_classes
from boxless.vision.frame_proposals import FrameProposals, tabulate_video
from boxless.vision.shard import Proposals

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
        if fault and settings.detector.warns_of_unreached(vocabulary):
            log.warning("%s", fault)
        self.detector = settings.detector.load_for(vocabulary, device, self.class_map)
        self.vocabulary = vocabulary
        self.union_grid = settings.detector.union_grid
        size = batch_size(device.type) if hasattr(self.detector, "batch") else 1
        self._batcher = Batcher(self._propose, size, lambda picture: picture.rgb.shape)

    def __call__(self, pictures: Iterable[Picture]) -> Iterator[FrameProposals]:
        return self._batcher(pictures)

    @torch.inference_mode()
    def _propose(self, pictures: Sequence[Picture]) -> list[FrameProposals]:
        detect = getattr(self.detector, "batch", lambda alone: map(self.detector, alone))
        queued = list(map(self._queue, pictures, detect(pictures)))
        # Every frame's work is on the device before the host waits for any.
        fetched = iter(fetch([tensor for _, tensors in queued for tensor in tensors]))
        frames = []
        for frame, tensors in queued:
            features, *unions = (next(fetched).numpy() for _ in tensors)
            frames.append(frame(features, np.concatenate(unions) if unions else None))
        return frames

    def _queue(
        self, picture: Picture, found: Detections
    ) -> tuple[Callable[..., FrameProposals], list[Tensor]]:
        """A frame that lacks its features; and those of its boxes, then of its unions in chunks."""
        ranking = found.confidences.argsort(descending=True, stable=True).tolist()
        mapped = [(i, name) for i in ranking for name in self.class_map.get(found.labels[i], ())]
        kept = np.array([index for index, _ in mapped], np.int64)
        classes, labels = [name for _, name in mapped], [found.labels[i] for i, _ in mapped]
        boxes = found.boxes_xyxy.detach().numpy()[kept]
        confidences = found.confidences.detach().numpy()[kept]
        subjects, objects = candidate_pairs(classes, self.vocabulary)

        rows = send(torch.from_numpy(kept), found.features.device)
        tensors = [_half(found.features.index_select(0, rows))]
        if found.pool is not None and self.union_grid:
            unions = torch.from_numpy(enclosing(boxes[subjects], boxes[objects]))
            tensors += [_half(found.pool(c, self.union_grid)) for c in unions.split(UNIONS_AT_ONCE)]
        place = picture.video, picture.frame, picture.rgb.shape[1], picture.rgb.shape[0]
        detections = classes, labels, confidences, boxes
        return partial(FrameProposals, *place, *detections, subjects, objects), tensors


def candidate_pairs(
    classes: Sequence[str], vocabulary: Vocabulary
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Subjects [P] and objects [P], as positions in a frame's `classes`, most confident first."""
    subjects = np.flatnonzero([name in vocabulary.subject_classes for name in classes])
    objects = np.flatnonzero([name in vocabulary.object_classes for name in classes])
    rows, columns = np.nonzero(subjects[: vocabulary.max_subjects, None] != objects)
    return subjects[rows], objects[columns]


def detect_videos(
    pictures: pd.DataFrame,
    vocabulary: Vocabulary,
    settings: ProposalSettings,
    device: torch.device,
    dataset: str,
    videos: Sequence[str],
) -> Iterator[Iterable[Proposals]]:
    """The proposals of each of `videos`, to be used up before the next. No batch spans two."""
    propose = Proposer(settings, vocabulary, device, dataset)
    rows_of: Any = pictures.groupby("video").indices
    rows = pictures.iloc[np.concatenate([rows_of[video] for video in videos])]
    loaded = map(Picture, rows["video"], rows["frame"], read_pictures(rows["path"], device.type))
    counted = iter(tqdm(loaded, "Detecting", len(rows), unit="frame", disable=None))
    for video in videos:
        yield tabulate_video(propose(islice(counted, len(rows_of[video]))))
    next(counted, None)  # completes the bar


def _half(features: Tensor) -> Tensor:
    limit = torch.finfo(torch.float16).max  # beyond it lies infinity, which would ruin training
    return features.clamp(-limit, limit).half()
