"""The back end for the object detectors of transformers, from the hub or from a folder."""

from collections.abc import Mapping, Sequence

import torch

from boxless.detection.hub.checkpoint import load_network, read_config, trained_labels
from boxless.detection.hub.detector import HubDetector
from boxless.detection.hub.families import FAMILIES
from boxless.detection.hub.queries import image_backbone
from boxless.detection.interface import ClassMap, Detector
from boxless.detection.synonyms import map_labels
from boxless.precision import compute_in_bfloat16
from boxless.settings.detectors import HubSettings
from boxless.vocabulary import Vocabulary


def class_map(
    settings: HubSettings, vocabulary: Vocabulary, synonyms: Mapping[str, Sequence[str]]
) -> ClassMap:
    config = read_config(settings.model, FAMILIES)
    if FAMILIES[config.model_type].prompted:  # it is asked for each class by its own name
        return map_labels(vocabulary.classes, vocabulary, synonyms, packaged=False)
    return map_labels(trained_labels(config).values(), vocabulary, synonyms)


def load(settings: HubSettings, vocabulary: Vocabulary, device: torch.device) -> Detector:
    config = read_config(settings.model, FAMILIES)
    family = FAMILIES[config.model_type]
    model, processor = load_network(settings.model, config, family.prompted, device)
    if settings.precision == "bfloat16":
        compute_in_bfloat16(image_backbone(model), device)
    return HubDetector(family(model, settings.model, vocabulary), processor, settings)
