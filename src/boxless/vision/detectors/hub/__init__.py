"""The back end for the object detectors of transformers, from the hub or from a folder."""

from collections.abc import Mapping, Sequence

import torch

from boxless.core.precision import compute_in_bfloat16
from boxless.data.vocabulary import Vocabulary
from boxless.vision.detector import ClassMap, Detector
from boxless.vision.detectors.hub.checkpoint import load_network, read_config, trained_labels
from boxless.vision.detectors.hub.detector import HubDetector
from boxless.vision.detectors.hub.families import FAMILIES
from boxless.vision.detectors.hub.queries import image_backbone
from boxless.vision.settings import HubSettings
from boxless.vision.synonyms import map_labels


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
