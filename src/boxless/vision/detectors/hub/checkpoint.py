"""Opening a checkpoint: its configuration, its labels, its weights and its image processor."""

from collections.abc import Collection
from typing import Any

from transformers import (
    AutoConfig,
    AutoImageProcessor,
    AutoModelForObjectDetection,
    AutoModelForZeroShotObjectDetection,
    PreTrainedConfig,
)

from boxless.core.errors import BoxlessError
from boxless.vision.pretrained import load_pretrained, loading

# COCO numbers 91 categories and annotates 80. Some checkpoints name the rest all the same.
UNANNOTATED_COCO_IDS = {0, 12, 26, 29, 30, 45, 66, 68, 69, 71, 83}


def read_config(name: str, supported: Collection[str]) -> Any:
    with loading("detector", name):
        stored, _ = PreTrainedConfig.get_config_dict(name)
    if (kind := stored.get("model_type")) not in supported:
        found = f"is a model of type '{kind}'" if kind else "has no config.json with a model_type"
        raise BoxlessError(
            f"'{name}' {found}. The hub back end runs object detectors of these types: "
            f"{', '.join(sorted(supported))}."
        )
    with loading("detector", name):
        return AutoConfig.from_pretrained(name)


def trained_labels(config: Any) -> dict[int, str]:
    """The labels that the model can give, by their column in its logits."""
    names = dict(sorted(config.id2label.items()))
    numbered_as_coco = (names.get(1), names.get(90)) == ("person", "toothbrush")
    untrained = UNANNOTATED_COCO_IDS if numbered_as_coco else set()
    return {i: name for i, name in names.items() if i not in untrained and name != "N/A"}


def load_network(name: str, config: Any, prompted: bool) -> tuple[Any, Any]:
    """The model, and its image processor."""
    auto = AutoModelForZeroShotObjectDetection if prompted else AutoModelForObjectDetection
    with loading("detector", name):
        processor = AutoImageProcessor.from_pretrained(name)
    return load_pretrained(auto, "detector", name, config=config), processor
