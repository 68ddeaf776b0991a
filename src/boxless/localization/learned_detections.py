"""One picture's detections by the detector learned."""

import logging

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torchvision.ops import box_area, box_iou

from boxless.core.errors import BoxlessError
from boxless.detection.detector import ClassMap, Detections, Picture
from boxless.localization.crops import around, cropped, within
from boxless.localization.learned import LEARNED, LearnedDetector
from boxless.localization.located import load_locator
from boxless.localization.network import Found
from boxless.vocabulary import Vocabulary

logger = logging.getLogger(__name__)

SURE_SUBJECT = 0.5
GROWTH, LEAST_ASPECT = 1.3, 0.85  # of the crop around a subject
SAME_VIEW, DUPLICATE = 0.6, 0.5  # IoU of two crops, and of two windows of one class


class BaseAndLearned:
    """The learned network's patches describe the boxes of both, so that their features compare."""

    def __init__(
        self,
        settings: LearnedDetector,
        vocabulary: Vocabulary,
        device: torch.device,
        class_map: ClassMap,
    ) -> None:
        self.settings, self.class_map = settings, class_map
        self.network = load_locator(settings.learned).to(device)
        self.labels = [name + LEARNED for name in self.network.classes]
        self.wanted = torch.tensor([label in class_map for label in self.labels])
        lost = {label for label in class_map if label.endswith(LEARNED)} - set(self.labels)
        subjects = set(vocabulary.subject_classes)
        self.subjects = {label for label, own in class_map.items() if subjects.intersection(own)}
        if self.subjects <= lost:
            raise BoxlessError(
                f"No subject can be proposed. Labels cannot locate {', '.join(sorted(subjects))}, "
                "since every labelled frame holds it. Use a base that finds it, and `keep` it."
            )
        if lost:
            names = ", ".join(sorted(label.removesuffix(LEARNED) for label in lost))
            logger.warning("These classes were not learned, and are never proposed: %s.", names)
        self.base = settings.base.load_for(vocabulary, device, class_map)

    @torch.inference_mode()
    def __call__(self, picture: Picture) -> Detections:
        rgb, base = picture.rgb, self.base(picture)
        size, arrays = torch.tensor(rgb.shape[1::-1] * 2), self.network.describe(rgb)
        views = []
        if self.wanted.any():
            views.append(self.network.find(arrays, lambda: rgb))
            for crop in self._crops(base, size):
                own = self._find(cropped(rgb, crop))
                views.append(own._replace(windows=within(crop / size, own.windows)))
        found = Found.joined(views).distinct(DUPLICATE)
        is_sure = found.confidences >= self.settings.score_threshold
        found = found.taken(self.wanted[found.kinds] & is_sure)
        found = found.taken(slice(self.settings.max_detections))

        kept = [at for at, label in enumerate(base.labels) if label in self.class_map]
        return self.network.described(
            torch.cat([base.boxes_xyxy[kept], found.windows * size]),
            torch.cat([base.confidences[kept], found.confidences]),
            [*(base.labels[at] for at in kept), *(self.labels[kind] for kind in found.kinds)],
            arrays,
            size,
        )

    def _find(self, rgb: NDArray[np.uint8]) -> Found:
        return self.network.find(self.network.describe(rgb), None)

    def _crops(self, base: Detections, size: Tensor) -> list[Tensor]:
        """Around the surest and largest subjects, since things in use are small and near them."""
        is_subject = torch.tensor(
            [label in self.subjects for label in base.labels], dtype=torch.bool
        )
        sure = is_subject & (base.confidences > SURE_SUBJECT)
        boxes = base.boxes_xyxy[sure]
        order = (base.confidences[sure] * box_area(boxes) ** 0.25).argsort(
            descending=True, stable=True
        )
        views = [size * torch.tensor([0, 0, 1, 1])]
        for crop in around(boxes[order[: self.settings.subject_looks]], GROWTH, LEAST_ASPECT, size):
            if (
                box_area(crop[None]) > 0
                and box_iou(crop[None], torch.stack(views)).max() < SAME_VIEW
            ):
                views.append(crop)
        return views[1:]
