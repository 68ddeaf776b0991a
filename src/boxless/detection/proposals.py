"""From pictures to proposals: detect, choose and pair the boxes, then describe them."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, islice
from typing import Any

import numpy as np
import torch
from torch import Tensor

from boxless.core.batching import Batcher, batch_size
from boxless.core.boxes import enclosing
from boxless.core.devices import fetch, send
from boxless.core.errors import BoxlessError
from boxless.detection.detector import (
    Detections,
    FeatureSource,
    Picture,
    Pool,
    ProposalSettings,
    unreached_classes,
)
from boxless.detection.frame_proposals import FrameProposals, candidate_pairs
from boxless.detection.pooling import features_of_nearest
from boxless.storage.named_rows import name_of
from boxless.vocabulary import Vocabulary

log = logging.getLogger(__name__)

UNIONS_AT_ONCE = 64  # in single precision, a crowd's 7×7 unions would take gigabytes


class Proposer:
    """A proposer turns a stream of pictures into a stream of their proposals.

    Boxes that are `given`, by VIDEO/FRAME, take the place of the detector's and are only
    described. A `source` that has no detector needs them.
    """

    def __init__(
        self,
        source: FeatureSource,
        vocabulary: Vocabulary,
        device: torch.device,
        dataset: str | None = None,
        given: Mapping[str, FrameProposals] | None = None,
    ) -> None:
        self.vocabulary, self.given = vocabulary, given or {}
        self.detector: Any = None
        if isinstance(source, ProposalSettings):
            self.class_map = source.detector.reached_classes(vocabulary, source.synonyms)
            fault, is_fatal = unreached_classes(self.class_map, vocabulary, dataset)
            if is_fatal and not given:
                raise BoxlessError(fault)
            if fault and not given and source.detector.warns_of_unreached(vocabulary):
                log.warning("%s", fault)
            self.detector = source.detector.load_for(vocabulary, device, self.class_map)
            self._run_of = source.detector.run_of
        settings = source.detector if isinstance(source, ProposalSettings) else source
        self.union_grid, self.features = settings.union_grid, settings.features
        if self.features:
            self.backbone = self.features.load().to(device)
        size = batch_size(device.type) if hasattr(self.detector, "batch") else 1
        self._batcher = Batcher(self._propose_batch, size, lambda picture: picture.rgb.shape)

    def __call__(self, pictures: Iterable[Picture]) -> Iterator[FrameProposals]:
        if not hasattr(self.detector, "detect_run"):
            return self._batcher(pictures)
        runs = groupby(pictures, lambda picture: (picture.video, self._run_of(picture.frame)))
        return (frame for _, run in runs for frame in self._propose_run(run))

    @torch.inference_mode()
    def _propose_batch(self, pictures: Sequence[Picture]) -> list[FrameProposals]:
        if hasattr(self.detector, "batch"):
            return self._described(pictures, self.detector.batch(pictures))
        (picture,) = pictures
        found = None if self.detector is None else self.detector(picture)
        return self._described([picture], [found])

    @torch.inference_mode()
    def _propose_run(self, run: Iterator[Picture]) -> Iterator[FrameProposals]:
        unanswered: deque[Picture] = deque()  # the detector may read ahead

        def pictures() -> Iterator[Picture]:
            for picture in run:
                unanswered.append(picture)
                yield picture

        fault = "The detector's detect_run must yield one Detections for each picture of a run."
        for found in self.detector.detect_run(pictures()):
            if not unanswered:
                raise BoxlessError(fault)
            yield from self._described([unanswered.popleft()], [found])
        if unanswered or next(run, None) is not None:
            raise BoxlessError(fault)

    def _described(
        self, pictures: Sequence[Picture], found: Sequence[Detections | None]
    ) -> list[FrameProposals]:
        if len(found) != len(pictures):
            raise BoxlessError(f"A batch of {len(pictures)} pictures gave {len(found)} results.")
        # Every frame's work is on the device before the host waits for any.
        queued = list(map(self._queue, pictures, found))
        fetched = iter(fetch([tensor for _, tensors in queued for tensor in tensors]))
        described = []
        for frame, tensors in queued:
            features, *unions = (tensor.numpy() for tensor in islice(fetched, len(tensors)))
            union = np.concatenate(unions) if unions else None
            described.append(frame._replace(features=features, union=union))
        return described

    def _queue(
        self, picture: Picture, found: Detections | None
    ) -> tuple[FrameProposals, list[Tensor]]:
        """Return the frame's boxes, with their features [N, F] and then their unions' in chunks."""
        if given := self.given.get(name_of(picture.video, picture.frame)):
            frame = given._replace(width=picture.rgb.shape[1], height=picture.rgb.shape[0])
        else:
            assert found
            frame, rows = self._choose(picture, found)
        boxes = torch.tensor(frame.boxes_xyxy)
        pool: Pool | None = found.pool if found else None
        if self.features:
            pool = self.backbone.pooling(picture.rgb, self.features.short_side)
            own = pool(boxes, 1).flatten(1)
        else:
            assert found
            if not given:
                own = found.features.index_select(0, send(rows, found.features.device))
            elif found.describe:
                own = found.describe(boxes)
            else:
                own = features_of_nearest(found.boxes_xyxy, found.features, boxes)
        tensors = [_half(own)]
        if pool is not None and self.union_grid:
            ends = frame.boxes_xyxy[frame.subjects], frame.boxes_xyxy[frame.objects]
            for unions in torch.from_numpy(enclosing(*ends)).split(UNIONS_AT_ONCE):
                tensors.append(_half(pool(unions, self.union_grid)))
        return frame, tensors

    def _choose(self, picture: Picture, found: Detections) -> tuple[FrameProposals, Tensor]:
        """Keep each detection once for every class that it reaches. Also return their rows [N]."""
        ranking = found.confidences.argsort(descending=True, stable=True).tolist()
        mapped = [(i, name) for i in ranking for name in self.class_map.get(found.labels[i], ())]
        kept = np.array([index for index, _ in mapped], np.int64)
        classes, labels = [name for _, name in mapped], [found.labels[i] for i, _ in mapped]
        boxes = found.boxes_xyxy.detach().numpy()[kept]
        confidences = found.confidences.detach().numpy()[kept]
        place = picture.video, picture.frame, picture.rgb.shape[1], picture.rgb.shape[0]
        pairs = candidate_pairs(classes, self.vocabulary)
        frame = FrameProposals(*place, classes, labels, confidences, boxes, *pairs)
        return frame, torch.from_numpy(kept)


def _half(features: Tensor) -> Tensor:
    limit = torch.finfo(torch.float16).max  # beyond it lies infinity, which would ruin training
    return features.clamp(-limit, limit).half()
