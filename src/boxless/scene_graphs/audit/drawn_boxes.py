"""What is drawn over a label's frame, in the page and in a PNG alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from boxless.core.boxes import CORNERS, Floats

LEADING_CANDIDATES = 6


@dataclass(frozen=True)
class Style:
    meaning: str
    colour: str
    width: int
    dashed: bool = False


STYLES = {  # in the order of drawing
    "other_subject": Style("other subject", "#a9d8ff", 1),
    "other_object": Style("other candidate", "#ffffff", 1),
    "subject": Style("subject taken", "#38a8ff", 3),
    "object": Style("object taken", "#ffb020", 3),
    "truth": Style("true box", "#2ee68a", 2, dashed=True),
}


@dataclass(frozen=True)
class DrawnBox:
    style: str  # a key of STYLES
    xyxy: tuple[float, ...]  # in the picture's pixels
    detection: int | None
    faint: bool = False  # and untagged, so that a crowd hides nothing


def boxes_to_draw(
    candidates: Sequence[Any], truths: Sequence[Any], *, true_subjects: bool
) -> list[DrawnBox]:
    """Only the label's own classes are drawn, and each detection once.

    `candidates` come best first. Boxes are faint unless in a leading, taken or true pair.
    """
    notable = [*candidates[:LEADING_CANDIDATES], *(r for r in candidates if r.taken or r.true)]
    clear = {number for row in notable for number in (row.subject, row.object)}
    detections: dict[int, DrawnBox] = {}
    for row in sorted(candidates, key=lambda row: row.taken):
        for role in ("subject",) if row.subject == row.object else ("subject", "object"):
            number, style = getattr(row, role), role if row.taken else f"other_{role}"
            detections[number] = DrawnBox(style, _box(row, role), number, faint=number not in clear)
    roles = ("subject", "object") if true_subjects else ("object",)
    true_boxes = dict.fromkeys(_box(row, role) for row in truths for role in roles)
    drawn_boxes = [*detections.values(), *(DrawnBox("truth", box, None) for box in true_boxes)]
    return sorted(drawn_boxes, key=lambda box: list(STYLES).index(box.style))


def unpaired_boxes(label: Any, detections: Sequence[Any]) -> list[DrawnBox]:
    """A label with no candidate shows those of its frame's DETECTIONS that have its classes."""
    styles = {label.object_class: "other_object", label.subject_class: "other_subject"}
    return [
        DrawnBox(style, tuple(round(getattr(row, corner), 1) for corner in CORNERS), row.detection)
        for row in detections
        if (style := styles.get(row.class_name))
    ]


def attention_layer(attention: Floats) -> Image.Image:
    """Colour a map [h, w] in [0, 1] as RGBA, dimming what the model ignores."""
    stops = [0, 0.35, 0.7, 1]
    channels = [(10, 120, 240, 255), (10, 30, 50, 220), (40, 150, 110, 120), (130, 110, 130, 150)]
    rgba = np.stack([np.interp(attention, stops, levels) for levels in channels], axis=-1)
    return Image.fromarray(rgba.round().astype(np.uint8))


def _box(row: Any, role: str) -> tuple[float, ...]:
    return tuple(round(getattr(row, f"{role}_{corner}"), 1) for corner in CORNERS)
