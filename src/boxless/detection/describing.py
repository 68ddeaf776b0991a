"""Features of boxes that are already chosen, from a backbone or from a detector."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torchvision.ops import box_iou

from boxless.core.boxes import enclosing
from boxless.core.devices import fetch
from boxless.detection.backbones import load_backbone
from boxless.detection.detector import (
    BackboneSource,
    FeatureSource,
    Picture,
    Pool,
    ProposalSettings,
)
from boxless.detection.features import Features
from boxless.detection.frame_proposals import FrameBoxes, FrameProposals
from boxless.vocabulary import Vocabulary

UNIONS_AT_ONCE = 64  # in single precision, a crowd's 7×7 unions would take gigabytes

Describer = Callable[[Picture, FrameBoxes], FrameProposals]


def load_describer(
    source: FeatureSource, vocabulary: Vocabulary, device: torch.device
) -> Describer:
    if isinstance(source, BackboneSource):
        return _from_backbone(source.features, source.union_grid, device)
    return _from_detector(source, vocabulary, device)


def _from_backbone(features: Features, union_grid: int, device: torch.device) -> Describer:
    backbone = load_backbone(features.model).to(device)

    @torch.inference_mode()
    def describe(picture: Picture, given: FrameBoxes) -> FrameProposals:
        pool = backbone.pooling(picture.rgb, features.short_side)
        own = pool(torch.tensor(given.boxes_xyxy), 1).flatten(1)
        return proposals_of(picture, given, fetch(queued_features(given, own, pool, union_grid)))

    return describe


def _from_detector(
    settings: ProposalSettings, vocabulary: Vocabulary, device: torch.device
) -> Describer:
    """The detector runs as usual, and is then asked about the given boxes."""
    detector = settings.detector
    class_map = detector.reached_classes(vocabulary, settings.synonyms)
    detect = detector.load_for(vocabulary, device, class_map)

    @torch.inference_mode()
    def describe(picture: Picture, given: FrameBoxes) -> FrameProposals:
        found = detect(picture)
        borrow = partial(features_of_nearest, found.boxes_xyxy, found.features)
        own = (found.describe or borrow)(torch.tensor(given.boxes_xyxy))
        tensors = queued_features(given, own, found.pool, detector.union_grid)
        return proposals_of(picture, given, fetch(tensors))

    return describe


def features_of_nearest(known_xyxy: Tensor, features: Tensor, boxes_xyxy: Tensor) -> Tensor:
    """Boxes [P, 4] take the features [N, F] of the known box that overlaps them most, or zeros."""
    overlaps = box_iou(boxes_xyxy, known_xyxy).nan_to_num()
    rows = torch.nn.functional.pad(overlaps, (1, 0)).argmax(1)  # a tie at 0 goes to the padding
    return torch.nn.functional.pad(features, (0, 0, 1, 0))[rows.to(features.device)]


def queued_features(given: FrameBoxes, own: Tensor, pool: Pool | None, grid: int) -> list[Tensor]:
    """The boxes' `own` features [N, F], then their unions' in chunks, all in half precision."""
    tensors = [_half(own)]
    if pool is not None and grid:
        ends = given.boxes_xyxy[given.subjects], given.boxes_xyxy[given.objects]
        unions = torch.from_numpy(enclosing(*ends))
        tensors += [_half(pool(chunk, grid)) for chunk in unions.split(UNIONS_AT_ONCE)]
    return tensors


def proposals_of(picture: Picture, given: FrameBoxes, fetched: Sequence[Tensor]) -> FrameProposals:
    """`fetched` are the `queued_features`, on the host."""
    features, *unions = (tensor.numpy() for tensor in fetched)
    place = picture.video, picture.frame, picture.rgb.shape[1], picture.rgb.shape[0]
    union = np.concatenate(unions) if unions else None
    return FrameProposals(*place, **given._asdict(), features=features, union=union)


def _half(features: Tensor) -> Tensor:
    limit = torch.finfo(torch.float16).max  # beyond it lies infinity, which would ruin training
    return features.clamp(-limit, limit).half()
