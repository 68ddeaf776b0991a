"""One picture's detections by the detector learned."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torchvision.ops import box_area, box_iou

from boxless.detection.detector import ClassMap, Detections, Picture
from boxless.localization.crops import around, cropped, within
from boxless.localization.network import Found, Locator

SURE_SUBJECT = 0.5
GROWTH, LEAST_ASPECT = 1.3, 0.85  # of the crop around a subject
SAME_VIEW, DUPLICATE = 0.6, 0.5  # IoU of two crops, and of two windows of one class


@dataclass(frozen=True)
class BaseAndLearned:
    """The learned network's patches describe the boxes of both, so that their features compare."""

    base: Callable[[Picture], Detections]
    network: Locator
    labels: list[str]  # of the network's classes
    class_map: ClassMap
    subjects: set[str]  # the labels that can be a subject
    subject_looks: int
    score_threshold: float
    max_detections: int

    @torch.inference_mode()
    def __call__(self, picture: Picture) -> Detections:
        rgb, base = picture.rgb, self.base(picture)
        size, arrays = torch.tensor(rgb.shape[1::-1] * 2), self.network.describe(rgb)
        wanted = torch.tensor([label in self.class_map for label in self.labels])
        views = []
        if wanted.any():
            views.append(self.network.find(arrays, lambda: rgb))
            for crop in self._crops(base, size):
                own = self.network.find(self.network.describe(cropped(rgb, crop)), None)
                views.append(own._replace(windows=within(crop / size, own.windows)))
        found = Found.joined(views).distinct(DUPLICATE)
        is_sure = found.confidences >= self.score_threshold
        found = found.taken(wanted[found.kinds] & is_sure)
        found = found.taken(slice(self.max_detections))

        kept = [at for at, label in enumerate(base.labels) if label in self.class_map]
        return self.network.described(
            torch.cat([base.boxes_xyxy[kept], found.windows * size]),
            torch.cat([base.confidences[kept], found.confidences]),
            [*(base.labels[at] for at in kept), *(self.labels[kind] for kind in found.kinds)],
            arrays,
            size,
        )

    def _crops(self, base: Detections, size: Tensor) -> list[Tensor]:
        """Crop around the surest and largest subjects: things in use are small and near them."""
        is_subject = torch.tensor(
            [label in self.subjects for label in base.labels], dtype=torch.bool
        )
        sure = is_subject & (base.confidences > SURE_SUBJECT)
        boxes = base.boxes_xyxy[sure]
        order = (base.confidences[sure] * box_area(boxes) ** 0.25).argsort(
            descending=True, stable=True
        )
        views = [size * torch.tensor([0, 0, 1, 1])]
        for crop in around(boxes[order[: self.subject_looks]], GROWTH, LEAST_ASPECT, size):
            if (
                box_area(crop[None]) > 0
                and box_iou(crop[None], torch.stack(views)).max() < SAME_VIEW
            ):
                views.append(crop)
        return views[1:]
