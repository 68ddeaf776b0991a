"""A picture's detections under the dataset's classes, their pairs, and features of both."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from boxless.core.batching import Batcher, batch_size
from boxless.core.devices import fetch, send
from boxless.core.errors import BoxlessError
from boxless.detection.describing import load_describer, proposals_of, queued_features
from boxless.detection.detector import Detections, Picture, ProposalSettings, unreached_classes
from boxless.detection.frame_proposals import FrameBoxes, FrameProposals, candidate_pairs
from boxless.vocabulary import Vocabulary

log = logging.getLogger(__name__)


class Proposer:
    """A detector at the service of one dataset."""

    def __init__(
        self,
        settings: ProposalSettings,
        vocabulary: Vocabulary,
        device: torch.device,
        dataset: str | None = None,
    ) -> None:
        self.class_map = settings.detector.reached_classes(vocabulary, settings.synonyms)
        fault, is_fatal = unreached_classes(self.class_map, vocabulary, dataset)
        if is_fatal:
            raise BoxlessError(fault)
        if fault and settings.detector.warns_of_unreached(vocabulary):
            log.warning("%s", fault)
        self.detector = settings.detector.load_for(vocabulary, device, self.class_map)
        self.vocabulary = vocabulary
        self.union_grid, self._describe = settings.detector.union_grid, None
        if settings.detector.features:
            self._describe = load_describer(settings.feature_source, vocabulary, device)
        size = batch_size(device.type) if hasattr(self.detector, "batch") else 1
        self._batcher = Batcher(self._propose, size, lambda picture: picture.rgb.shape)

    def __call__(self, pictures: Iterable[Picture]) -> Iterator[FrameProposals]:
        return self._batcher(pictures)

    @torch.inference_mode()
    def _propose(self, pictures: Sequence[Picture]) -> list[FrameProposals]:
        detect = getattr(self.detector, "batch", lambda alone: map(self.detector, alone))
        found = list(detect(pictures))
        rows, chosen = zip(*map(self._choose, found), strict=True)
        if self._describe:
            return list(map(self._describe, pictures, chosen))
        queued = list(map(self._queue, found, rows, chosen))
        # Every frame's work is on the device before the host waits for any.
        fetched = iter(fetch([tensor for tensors in queued for tensor in tensors]))
        own = [list(islice(fetched, len(tensors))) for tensors in queued]
        return list(map(proposals_of, pictures, chosen, own))

    def _choose(self, found: Detections) -> tuple[Tensor, FrameBoxes]:
        """The rows of `found` that reach a class, once for each such class, and their pairs."""
        ranking = found.confidences.argsort(descending=True, stable=True).tolist()
        mapped = [(i, name) for i in ranking for name in self.class_map.get(found.labels[i], ())]
        kept = np.array([index for index, _ in mapped], np.int64)
        classes, labels = [name for _, name in mapped], [found.labels[i] for i, _ in mapped]
        boxes = found.boxes_xyxy.detach().numpy()[kept]
        confidences = found.confidences.detach().numpy()[kept]
        pairs = candidate_pairs(classes, self.vocabulary)
        return torch.from_numpy(kept), FrameBoxes(classes, labels, confidences, boxes, *pairs)

    def _queue(self, found: Detections, rows: Tensor, chosen: FrameBoxes) -> list[Tensor]:
        own = found.features.index_select(0, send(rows, found.features.device))
        return queued_features(chosen, own, found.pool, self.union_grid)
