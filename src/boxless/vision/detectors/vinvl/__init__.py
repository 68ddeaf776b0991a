"""The VinVL X152-C4 back end, in plain PyTorch and torchvision's operators."""

import torch

from boxless.core.errors import BoxlessError
from boxless.core.precision import compute_in_bfloat16
from boxless.data.vocabulary import Vocabulary
from boxless.vision.detectors.vinvl.architecture import architecture_of
from boxless.vision.detectors.vinvl.detector import VinvlDetector
from boxless.vision.detectors.vinvl.labels import class_map, read_labels
from boxless.vision.detectors.vinvl.network import load_network
from boxless.vision.settings import VinvlSettings

__all__ = ["class_map", "load"]


def load(settings: VinvlSettings, vocabulary: Vocabulary, device: torch.device) -> VinvlDetector:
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
    return VinvlDetector(network, labels, device)
