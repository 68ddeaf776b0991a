"""The VinVL X152-C4 back end, in plain PyTorch and torchvision's operators."""

import torch

from boxless.detection.vinvl.architecture import architecture_of
from boxless.detection.vinvl.detector import VinvlDetector
from boxless.detection.vinvl.labels import class_map, read_labels
from boxless.detection.vinvl.network import load_network
from boxless.errors import BoxlessError
from boxless.settings.detectors import VinvlSettings
from boxless.vocabulary import Vocabulary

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
    return VinvlDetector(load_network(settings.weights, architecture), labels, device)
