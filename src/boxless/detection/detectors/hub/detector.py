"""From pictures to detections, the same for every family of models."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torchvision.ops import batched_nms, box_area, box_convert, clip_boxes_to_image
from transformers import (
    AutoModelForObjectDetection,
    AutoModelForZeroShotObjectDetection,
)

from boxless.core.devices import fetch, send
from boxless.core.errors import BoxlessError
from boxless.core.precision import compute_in_bfloat16, without_tf32
from boxless.detection.detector import BatchDetector, Detections, Picture, Pool
from boxless.detection.detectors.hub.families import FAMILIES
from boxless.detection.detectors.hub.queries import image_backbone
from boxless.detection.detectors.hub.settings import HubSettings
from boxless.detection.folding import fold_frozen_norms
from boxless.detection.pooling import features_of_nearest, pool_boxes, pool_regions
from boxless.detection.preparing import Preparer
from boxless.detection.pretrained import load_detector, read_config
from boxless.vocabulary import Vocabulary

MAX_ASPECT_RATIO = 30  # resizing leaves a thinner picture with less than one row of patches


class LoadedHubDetector(BatchDetector):
    def __init__(self, settings: HubSettings, vocabulary: Vocabulary, device: torch.device) -> None:
        config = read_config("detector", settings.model, FAMILIES)
        family = FAMILIES[config.model_type]
        auto = (
            AutoModelForZeroShotObjectDetection if family.prompted else AutoModelForObjectDetection
        )
        model, self.processor = load_detector(auto, settings.model, config)
        if settings.fast_layers:
            fold_frozen_norms(model)
        model.to(device, memory_format=torch.channels_last)
        if settings.precision == "bfloat16":
            compute_in_bfloat16(image_backbone(model), device)
        self.family = family(model, settings.model, vocabulary)
        self.settings, self.device = settings, device
        resizing = _resizing(self.processor, settings.short_side)
        self.prepare = Preparer(self.processor, device, **resizing)

    @torch.inference_mode()
    @without_tf32()
    def batch(self, pictures: Sequence[Picture]) -> list[Detections]:
        height, width, _ = pictures[0].rgb.shape
        if max(width, height) > MAX_ASPECT_RATIO * min(width, height):
            raise BoxlessError(
                f"Frame {pictures[0].frame} of {pictures[0].video} has {width} × {height} pixels, "
                f"and one side may be at most {MAX_ASPECT_RATIO} times the other. Crop it."
            )
        image = self.prepare([picture.rgb for picture in pictures])
        image["pixel_values"] = image["pixel_values"].contiguous(memory_format=torch.channels_last)
        queries = self.family(image)
        # Choosing on the device would wait for it several times a picture.
        boxes, scores, *filled = fetch([queries.boxes_cxcywh, queries.scores, *_filled(image)])
        canvas = torch.tensor(self._canvas(filled, width, height) * 2)
        boxes = clip_boxes_to_image(box_convert(boxes, "cxcywh", "xyxy") * canvas, (height, width))
        offered = boxes
        visible = box_area(boxes.flatten(0, 1)).view(len(boxes), -1, 1) > 0
        wanted = (scores > self.settings.score_threshold) & visible
        chosen = list(map(self._select, boxes, scores, wanted))

        # One call describes the boxes of all pictures: the host pays by the call.
        counts = [len(query) for query, _ in chosen]
        query, label = map(torch.cat, zip(*chosen, strict=True))
        owner = torch.arange(len(counts)).repeat_interleave(torch.tensor(counts))
        boxes, confidences = boxes[owner, query], scores[owner, query, label]
        pooled = pool_boxes(queries.feature_map, send(boxes / canvas, self.device), counts)
        states = queries.states[send(owner, self.device), send(query, self.device)]
        features = torch.cat([torch.cat(pooled), states], dim=1)
        labels = [[self.family.labels[index] for index in own.tolist()] for _, own in chosen]
        pools = [partial(self._pool, own, canvas) for own in queries.feature_map]
        describers = [
            partial(_describe, *own) for own in zip(pools, offered, queries.states, strict=True)
        ]
        found = boxes.split(counts), confidences.split(counts), labels, features.split(counts)
        return list(map(Detections, *found, pools, describers))

    def _pool(self, feature_map: Tensor, canvas: Tensor, boxes_xyxy: Tensor, grid: int) -> Tensor:
        return pool_regions(feature_map, send(boxes_xyxy.to(canvas) / canvas, self.device), grid)

    def _canvas(self, filled: Sequence[Tensor], width: int, height: int) -> list[float]:
        """Return the width and height of the padded input, in the picture's pixels."""
        if filled:
            return [width / filled[0].item(), height / filled[1].item()]
        if self.processor.do_pad:  # OWLv2 pads to a square, and gives no mask
            return [float(max(width, height))] * 2
        return [float(width), float(height)]

    def _select(self, boxes_xyxy: Tensor, scores: Tensor, wanted: Tensor) -> tuple[Tensor, Tensor]:
        """Choose the queries [N] and labels [N] among the `wanted` [Q, labels], best first."""
        query, label = torch.where(wanted)
        kept = batched_nms(boxes_xyxy[query], scores[query, label], label, self.settings.nms_iou)
        kept = kept[: self.settings.max_detections]
        return query[kept], label[kept]


def _describe(pool: Pool, offered_xyxy: Tensor, states: Tensor, boxes_xyxy: Tensor) -> Tensor:
    """Each of the boxes [P, 4] takes the state [D] of the nearest query, kept or not."""
    borrowed = features_of_nearest(offered_xyxy, states, boxes_xyxy)
    return torch.cat([pool(boxes_xyxy, 1).flatten(1), borrowed], dim=1)


def _filled(image: Mapping[str, Tensor]) -> list[Tensor]:
    """Return the picture's share of the input's width and of its height, if a mask tells them."""
    mask = image.get("pixel_mask")
    return [] if mask is None else [mask[0, 0].float().mean(), mask[0, :, 0].float().mean()]


def _resizing(processor: Any, short_side: int | None) -> dict[str, Any]:
    """Return the processor's arguments for `short_side`. A model of fixed size keeps that."""
    size = processor.size
    if not (short_side and size.shortest_edge and size.longest_edge) or processor.pad_size:
        return {}
    long_side = round(short_side * size.longest_edge / size.shortest_edge)
    return {"size": {"shortest_edge": short_side, "longest_edge": long_side}}
