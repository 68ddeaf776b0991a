"""Detections, box features and union features from one pass of the backbone."""

from collections.abc import Sequence

import torch
from torch import Tensor

from boxless.core.errors import BoxlessError
from boxless.core.precision import compute_in_bfloat16, without_tf32
from boxless.vision.detector import Detections, Picture
from boxless.vision.detectors.vinvl import VinvlDetector
from boxless.vision.detectors.vinvl.architecture import architecture_of
from boxless.vision.detectors.vinvl.labels import read_labels
from boxless.vision.detectors.vinvl.network import Network, load_network
from boxless.vision.detectors.vinvl.preprocessing import network_input
from boxless.vision.detectors.vinvl.selection import select_detections


def load_vinvl(settings: VinvlDetector, device: torch.device) -> "LoadedVinvl":
    architecture = architecture_of(settings)
    labels = read_labels(settings.label_map)
    predicted = architecture.num_classes_with_background - 1
    if len(labels) != predicted:
        raise BoxlessError(
            f"{settings.label_map} names {len(labels)} labels, and the network has {predicted}. "
            "Use the label map that accompanies the checkpoint."
        )
    network = load_network(settings.weights, architecture)
    if settings.precision == "bfloat16":
        for convolutions in (network.backbone, network.box_head.feature_extractor):
            convolutions.to(torch.bfloat16, memory_format=torch.channels_last)  # type: ignore[call-overload]
            compute_in_bfloat16(convolutions, device)
    return LoadedVinvl(network, labels, device)


class LoadedVinvl:
    def __init__(self, network: Network, labels: Sequence[str], device: torch.device) -> None:
        self.network = network.to(device)
        self.labels = labels  # of classes 1, 2, ...
        self.device = device

    @torch.no_grad()
    @without_tf32()
    def __call__(self, picture: Picture) -> Detections:
        network, architecture = self.network, self.network.architecture
        pixels = network_input(picture.rgb, architecture, self.device)
        height, width = picture.rgb.shape[:2]
        input_wh = (pixels.shape[3], pixels.shape[2])
        to_input = pixels.new_tensor([input_wh[0] / width, input_wh[1] / height] * 2)

        c4 = network.backbone(pixels)
        proposals, _ = network.rpn(c4, input_wh)
        probabilities, deltas = network.box_head(c4, proposals)
        found = select_detections(proposals, probabilities, deltas, input_wh, architecture)

        @without_tf32()
        def pool(boxes_xyxy: Tensor, grid: int) -> Tensor:
            return network.box_head.pool(c4, boxes_xyxy.to(to_input) * to_input, grid).cpu()

        boxes = (found.boxes_xyxy / to_input).cpu()
        return Detections(
            boxes_xyxy=boxes,
            confidences=found.scores.cpu(),
            labels=[self.labels[index - 1] for index in found.classes.tolist()],
            # As in PAWS, a feature describes the final box rather than the proposal behind it.
            features=pool(boxes, 1).flatten(1),
            pool=pool,
        )
