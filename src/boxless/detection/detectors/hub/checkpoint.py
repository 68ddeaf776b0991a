"""Opening a checkpoint: its labels, its weights and its image processor."""

from typing import Any

from transformers import (
    AutoImageProcessor,
    AutoModelForObjectDetection,
    AutoModelForZeroShotObjectDetection,
)

from boxless.detection.pretrained import load_pretrained, loading

# COCO numbers 91 categories and annotates 80. Some checkpoints name the rest all the same.
UNANNOTATED_COCO_IDS = {0, 12, 26, 29, 30, 45, 66, 68, 69, 71, 83}


def trained_labels(config: Any) -> dict[int, str]:
    """The labels that the model can give, by their column in its logits."""
    names = dict(sorted(config.id2label.items()))
    numbered_as_coco = (names.get(1), names.get(90)) == ("person", "toothbrush")
    untrained = UNANNOTATED_COCO_IDS if numbered_as_coco else set()
    return {i: name for i, name in names.items() if i not in untrained and name != "N/A"}


def load_network(name: str, config: Any, prompted: bool) -> tuple[Any, Any]:
    """The model, and its image processor."""
    auto = AutoModelForZeroShotObjectDetection if prompted else AutoModelForObjectDetection
    with loading("detector", name) as revision:
        processor = AutoImageProcessor.from_pretrained(name, revision=revision)
    return load_pretrained(auto, "detector", name, config=config), processor
