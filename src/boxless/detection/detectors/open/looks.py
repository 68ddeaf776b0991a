"""One pass of an OWL model over a picture, or over a part of it."""

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torchvision.ops import box_area, box_convert, clip_boxes_to_image
from transformers import AutoModelForZeroShotObjectDetection

from boxless.core.boxes import Region
from boxless.core.precision import compute_in_bfloat16, without_tf32
from boxless.detection.detectors.hub.families import Owl
from boxless.detection.detectors.hub.queries import image_backbone
from boxless.detection.detectors.open.settings import OpenSettings
from boxless.detection.preparing import Preparer
from boxless.detection.pretrained import load_detector, read_config
from boxless.vocabulary import Vocabulary

Rgb = NDArray[np.uint8]
EDGE = 0.01  # a box that ends within this share of a crop's side is cut by the crop


class Offers(NamedTuple):
    """The model offers Q boxes, each with a score for every class. All is on the CPU."""

    boxes_xyxy: Tensor  # [Q, 4] in the picture's pixels
    scores: Tensor  # [Q, classes], as the model gives them
    vectors: Tensor  # [Q, D], which the model compares with the classes' names

    def only(self, rows: Tensor) -> "Offers":
        return Offers(*(part[rows] for part in self))


class Look(NamedTuple):
    region: Region
    offers: Offers
    feature_map: Tensor  # [C, h, w] over the region, on the model's device


def owl_config(model: str) -> Any:
    return read_config("detector", model, ("owlvit", "owlv2"))


class Looker:
    def __init__(
        self, settings: OpenSettings, vocabulary: Vocabulary, device: torch.device
    ) -> None:
        name, config = settings.model, owl_config(settings.model)
        model, processor = load_detector(AutoModelForZeroShotObjectDetection, name, config)
        if settings.precision == "bfloat16":
            compute_in_bfloat16(image_backbone(model), device)
        self.owl = Owl(model.to(device), name, vocabulary)
        self.prepare, self.pads = Preparer(processor, device), bool(processor.do_pad)

    @torch.inference_mode()
    @without_tf32()
    def __call__(self, rgb: Rgb, region: Region) -> Look:
        """Look at a region of a picture [H, W, 3]. Boxes that its edge cuts are left out."""
        left, top, right, bottom = region
        width, height = right - left, bottom - top
        queries = self.owl.every_class(self.prepare([rgb[top:bottom, left:right]]))
        # OWLv2 pads its input to a square, where OWL-ViT stretches it.
        across, down = [max(width, height)] * 2 if self.pads else (width, height)
        boxes = box_convert(queries.boxes_cxcywh[0].cpu(), "cxcywh", "xyxy")
        boxes = clip_boxes_to_image(boxes * torch.tensor([across, down] * 2), (height, width))
        boxes += torch.tensor([left, top] * 2)
        offers = Offers(boxes, queries.scores[0].cpu(), queries.states[0].cpu())

        rows, columns = queries.feature_map.shape[2:]
        rows, columns = max(round(rows * height / down), 1), max(round(columns * width / across), 1)
        is_kept = is_within(boxes, region, rgb) & (box_area(boxes) > 0)
        return Look(region, offers.only(is_kept), queries.feature_map[0, :, :rows, :columns])


def whole_of(rgb: Rgb) -> Region:
    return 0, 0, rgb.shape[1], rgb.shape[0]


def is_within(boxes_xyxy: Tensor, region: Region, rgb: Rgb) -> Tensor:
    """Flag the boxes [Q, 4] that keep clear of the region's edges, where those cut the picture."""
    edges, inward = torch.tensor(region), torch.tensor([1, 1, -1, -1])
    clearance = (boxes_xyxy - edges) * inward
    is_clear = clearance > EDGE * (edges[2:] - edges[:2]).max()
    is_outer = (edges - torch.tensor(whole_of(rgb))) * inward <= 0
    return (is_clear | is_outer).all(1)
