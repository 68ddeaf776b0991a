"""Opening a checkpoint: its configuration, its labels, its weights and its image processor."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from transformers import (
    AutoConfig,
    AutoImageProcessor,
    AutoModelForObjectDetection,
    AutoModelForZeroShotObjectDetection,
    PreTrainedConfig,
)

from boxless.core.errors import BoxlessError
from boxless.vision.detectors.hub.folding import fold_frozen_norms
from boxless.vision.pretrained import load_quietly

# COCO numbers 91 categories and annotates 80. Some checkpoints name the rest all the same.
UNANNOTATED_COCO_IDS = {0, 12, 26, 29, 30, 45, 66, 68, 69, 71, 83}


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turns the library's complaints about the files of model `name` into a message."""
    try:
        yield
    except Exception as error:  # the errors of the hub and of each file format have no common base
        raise BoxlessError(f"The detector '{name}' could not be loaded: {error}") from error


def read_config(name: str, supported: Collection[str]) -> Any:
    with reading(name):
        stored, _ = PreTrainedConfig.get_config_dict(name)
    if (kind := stored.get("model_type")) not in supported:
        found = f"is a model of type '{kind}'" if kind else "has no config.json with a model_type"
        raise BoxlessError(
            f"'{name}' {found}. The hub back end runs object detectors of these types: "
            f"{', '.join(sorted(supported))}."
        )
    with reading(name):
        return AutoConfig.from_pretrained(name)


def trained_labels(config: Any) -> dict[int, str]:
    """The labels that the model can give, by their column in its logits."""
    names = dict(sorted(config.id2label.items()))
    numbered_as_coco = (names.get(1), names.get(90)) == ("person", "toothbrush")
    untrained = UNANNOTATED_COCO_IDS if numbered_as_coco else set()
    return {i: name for i, name in names.items() if i not in untrained and name != "N/A"}


def load_network(name: str, config: Any, prompted: bool, device: torch.device) -> tuple[Any, Any]:
    """The model, ready to run on `device`, and its image processor."""
    auto = AutoModelForZeroShotObjectDetection if prompted else AutoModelForObjectDetection
    with reading(name):
        processor = AutoImageProcessor.from_pretrained(name)
        model, missing = load_quietly(auto, name, config=config)
    # The library fills gaps with random numbers, which would give a cache of noise.
    if missing:
        raise BoxlessError(
            f"The detector '{name}' lacks {len(missing)} of its tensors, such as {missing[0]}. "
            "Use a checkpoint that was trained for object detection."
        )
    fold_frozen_norms(model)
    return model.eval().to(device, memory_format=torch.channels_last), processor
