"""python -m benchmarks.decisions PICTURE ...: what bfloat16 changes in DETR's detections."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torchvision.ops import box_iou

from benchmarks.harness import timed
from boxless.core.devices import best_device
from boxless.data.formats.action_genome import VOCABULARY
from boxless.data.media.pictures import read_picture
from boxless.detection.detector import Detections, Picture
from boxless.detection.detectors.hub import HubDetector

DETR = HubDetector(
    backend="hub",
    model="facebook/detr-resnet-50",
    short_side=480,
    score_threshold=0.2,
    nms_iou=0.7,
    max_detections=100,
    union_grid=1,
    precision="float32",
)
SAME_BOX_IOU = 0.9


def main(files: list[str]) -> None:
    torch.set_num_threads(1)
    pictures, device = [Picture(file, 1, read_picture(Path(file))) for file in files], best_device()
    runs = {}
    for precision in ("float32", "bfloat16"):
        detect = DETR.model_copy(update={"precision": precision}).load(VOCABULARY, device)
        seconds, runs[precision] = timed(partial(detect_all, detect, pictures), device)
        print(f"{precision}: {seconds / len(pictures):.2f} s a picture")
    for precision, others in zip(runs, reversed(runs.values()), strict=True):
        scores = torch.cat([found.confidences for found in runs[precision]])
        lost = torch.cat(list(map(unmatched, runs[precision], others)))
        print(
            f"{precision}: {lost.sum()} of {len(lost)} detections have no counterpart; "
            f"above a confidence of 0.9, {lost[scores > 0.9].sum()} of {(scores > 0.9).sum()}"
        )


def detect_all(
    detect: Callable[[Picture], Detections], pictures: list[Picture]
) -> list[Detections]:
    return list(map(detect, pictures))


def unmatched(found: Detections, other: Detections) -> torch.Tensor:
    """Flags [N] of the detections that `other` lacks."""
    same_label = torch.tensor(np.array(found.labels, str)[:, None] == np.array(other.labels, str))
    return ~(same_label & (box_iou(found.boxes_xyxy, other.boxes_xyxy) > SAME_BOX_IOU)).any(dim=1)


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
