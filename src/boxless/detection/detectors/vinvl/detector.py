"""Detections, box features and union features from one pass of the backbone."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from boxless.core.devices import fetch, send
from boxless.core.errors import BoxlessError
from boxless.core.precision import compute_in_bfloat16, without_tf32
from boxless.detection.detector import BatchDetector, Detections, Picture
from boxless.detection.detectors.vinvl.architecture import Architecture
from boxless.detection.detectors.vinvl.labels import read_labels
from boxless.detection.detectors.vinvl.network import Network, load_network
from boxless.detection.detectors.vinvl.selection import Selection, select_detections


def load_vinvl(
    weights: Path, label_map: Path, architecture: Architecture, precision: str, device: torch.device
) -> "LoadedVinvl":
    labels = read_labels(label_map)
    predicted = architecture.num_classes_with_background - 1
    if len(labels) != predicted:
        raise BoxlessError(
            f"{label_map} names {len(labels)} labels, and the network has {predicted}. "
            "Use the label map that accompanies the checkpoint."
        )
    network = load_network(weights, architecture)
    if precision == "bfloat16":
        for convolutions in (network.backbone, network.box_head.feature_extractor):
            convolutions.to(torch.bfloat16, memory_format=torch.channels_last)  # type: ignore[call-overload]
            compute_in_bfloat16(convolutions, device)
    return LoadedVinvl(network, labels, device)


class LoadedVinvl(BatchDetector):
    def __init__(self, network: Network, labels: Sequence[str], device: torch.device) -> None:
        self.network = network.to(device)
        self.labels = labels  # of classes 1, 2, ...
        self.device = device

    @torch.no_grad()
    @without_tf32()
    def batch(self, pictures: Sequence[Picture]) -> list[Detections]:
        network, architecture = self.network, self.network.architecture
        pixels = network_input([picture.rgb for picture in pictures], architecture, self.device)
        height, width = pictures[0].rgb.shape[:2]
        input_wh = (pixels.shape[3], pixels.shape[2])
        to_input = torch.tensor([input_wh[0] / width, input_wh[1] / height] * 2)

        # Suppression makes the host wait, so each stage is queued for all pictures before the next.
        maps = network.backbone(pixels).split(1)
        proposals = [network.rpn(c4, input_wh)[0] for c4 in maps]
        verdicts = list(map(network.box_head, maps, proposals))
        chosen = [
            select_detections(boxes, probabilities, deltas, input_wh, architecture)
            for boxes, (probabilities, deltas) in zip(proposals, verdicts, strict=True)
        ]
        fetched = iter(fetch([part for selection in chosen for part in selection]))
        return [
            self._detections(Selection(*islice(fetched, len(Selection._fields))), c4, to_input)
            for c4 in maps
        ]

    def _detections(self, found: Selection, c4: Tensor, to_input: Tensor) -> Detections:
        @without_tf32()
        def pool(boxes_xyxy: Tensor, grid: int) -> Tensor:
            regions = send(boxes_xyxy.to(to_input) * to_input, self.device)
            return self.network.box_head.pool(c4, regions, grid)

        boxes = found.boxes_xyxy / to_input
        return Detections(
            boxes_xyxy=boxes,
            confidences=found.scores,
            labels=[self.labels[index - 1] for index in found.classes.tolist()],
            # As in PAWS, a feature describes the final box rather than the proposal behind it.
            features=pool(boxes, 1).flatten(1),
            pool=pool,
            describe=lambda boxes_xyxy: pool(boxes_xyxy, 1).flatten(1),
        )


def resized_size(width: int, height: int, architecture: Architecture) -> tuple[int, int]:
    """Return the input's (width, height). The long side follows from the rounded short side."""
    short, long = sorted((width, height))
    target = architecture.min_size
    if long / short * target > architecture.max_size:
        target = max(1, round(architecture.max_size * short / long))
    stretched = target * long // short
    return (target, stretched) if width < height else (stretched, target)


def resize(rgb: NDArray[np.uint8], architecture: Architecture) -> NDArray[np.uint8]:
    """Resize [H, W, 3]. Only Pillow's 8-bit filter reproduces the published features."""
    image = Image.fromarray(rgb)
    size = resized_size(image.width, image.height, architecture)
    return np.array(image.resize(size, Image.Resampling.BILINEAR))


def network_input(
    rgbs: Sequence[NDArray[np.uint8]], architecture: Architecture, device: torch.device
) -> Tensor:
    """Turn pictures [H, W, 3] into [B, 3, H', W']: BGR, on the 0-255 scale, less the mean."""
    resized = torch.from_numpy(np.stack([resize(rgb, architecture) for rgb in rgbs]))
    mean = send(torch.tensor(architecture.pixel_mean_bgr), device)
    return (send(resized, device).flip(-1) - mean).permute(0, 3, 1, 2).contiguous()
