"""From a picture to detections, the same for every family of models."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor
from torchvision.ops import batched_nms, box_area, box_convert, clip_boxes_to_image

from boxless.core.errors import BoxlessError
from boxless.core.precision import compute_in_bfloat16, without_tf32
from boxless.data.vocabulary import Vocabulary
from boxless.vision.detector import Detections, Picture
from boxless.vision.detectors.hub import HubDetector
from boxless.vision.detectors.hub.checkpoint import load_network
from boxless.vision.detectors.hub.families import FAMILIES
from boxless.vision.detectors.hub.queries import image_backbone
from boxless.vision.folding import fold_frozen_norms
from boxless.vision.pooling import pool_regions
from boxless.vision.pretrained import read_config

MAX_ASPECT_RATIO = 30  # resizing leaves a thinner picture with less than one row of patches


class LoadedHubDetector:
    def __init__(self, settings: HubDetector, vocabulary: Vocabulary, device: torch.device) -> None:
        config = read_config("detector", settings.model, FAMILIES)
        family = FAMILIES[config.model_type]
        model, self.processor = load_network(settings.model, config, family.prompted)
        if settings.fast_layers:
            fold_frozen_norms(model)
        model.to(device, memory_format=torch.channels_last)
        if settings.precision == "bfloat16":
            compute_in_bfloat16(image_backbone(model), device)
        self.family = family(model, settings.model, vocabulary)
        self.settings, self.device = settings, device
        self.resizing = _resizing(self.processor, settings.short_side)

    @torch.inference_mode()
    @without_tf32()
    def __call__(self, picture: Picture) -> Detections:
        height, width, _ = picture.rgb.shape
        if max(width, height) > MAX_ASPECT_RATIO * min(width, height):
            raise BoxlessError(
                f"Frame {picture.frame} of {picture.video} has {width} × {height} pixels, and one "
                f"side may be at most {MAX_ASPECT_RATIO} times the other. Crop it."
            )
        image = self._prepare(picture)
        queries = self.family(image)
        canvas = torch.tensor(self._canvas(image, width, height) * 2, device=self.device)
        boxes = box_convert(queries.boxes_cxcywh, "cxcywh", "xyxy") * canvas
        boxes = clip_boxes_to_image(boxes, (height, width))
        query, label = self._select(boxes, queries.scores)

        def pool(boxes_xyxy: Tensor, grid: int) -> Tensor:
            return pool_regions(queries.feature_map, boxes_xyxy.to(canvas) / canvas, grid).cpu()

        features = [pool(boxes[query], 1).flatten(1), queries.states[query].cpu()]
        return Detections(
            boxes_xyxy=boxes[query].cpu(),
            confidences=queries.scores[query, label].cpu(),
            labels=[self.family.labels[index] for index in label.tolist()],
            features=torch.cat(features, dim=1),
            pool=pool,
        )

    def _prepare(self, picture: Picture) -> dict[str, Tensor]:
        channels_first = torch.from_numpy(picture.rgb.transpose(2, 0, 1).copy())
        image = self.processor(
            channels_first, input_data_format="channels_first", return_tensors="pt", **self.resizing
        ).to(self.device)
        pixels = image["pixel_values"].contiguous(memory_format=torch.channels_last)
        return {**image, "pixel_values": pixels}

    def _canvas(self, image: Mapping[str, Tensor], width: int, height: int) -> list[float]:
        """Width and height, in the picture's pixels, of the input with its padding."""
        if "pixel_mask" in image:
            filled = image["pixel_mask"][0].float()
            return [width / filled[0].mean().item(), height / filled[:, 0].mean().item()]
        if self.processor.do_pad:  # OWLv2 pads to a square, and gives no mask
            return [float(max(width, height))] * 2
        return [float(width), float(height)]

    def _select(self, boxes_xyxy: Tensor, scores: Tensor) -> tuple[Tensor, Tensor]:
        """The queries [N] and labels [N] to keep, most confident first."""
        visible = box_area(boxes_xyxy)[:, None] > 0
        query, label = torch.where((scores > self.settings.score_threshold) & visible)
        kept = batched_nms(boxes_xyxy[query], scores[query, label], label, self.settings.nms_iou)
        kept = kept[: self.settings.max_detections]
        return query[kept], label[kept]


def _resizing(processor: Any, short_side: int | None) -> dict[str, Any]:
    """The processor's arguments for `short_side`. A model of one fixed input size keeps it."""
    size = processor.size
    if not (short_side and size.shortest_edge and size.longest_edge) or processor.pad_size:
        return {}
    long_side = round(short_side * size.longest_edge / size.shortest_edge)
    return {"size": {"shortest_edge": short_side, "longest_edge": long_side}}
