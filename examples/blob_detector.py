"""A detector: each patch of a class's colours is an object. Its defaults suit the demo."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field, PositiveInt

from boxless import Cost, Detections, Detector, Picture, Vocabulary

if TYPE_CHECKING:
    import torch

DEMO_COLOURS = {
    "person": [(56, 92, 168), (40, 48, 82), (226, 168, 128), (84, 48, 34)],
    "bag": [(208, 72, 60)],
    "book": [(136, 84, 176)],
    "box": [(190, 136, 60)],
    "broom": [(112, 168, 64)],
    "chair": [(32, 148, 140)],
    "cup/glass/bottle": [(76, 168, 228)],
    "phone/camera": [(228, 100, 164)],
    "sandwich": [(246, 198, 68)],
}


class Blobs(Detector, name="blobs"):
    colours: dict[str, list[tuple[int, int, int]]] = Field(DEMO_COLOURS)  # RGB, by label
    tolerance: PositiveInt = 20  # in each channel
    fewest_pixels: PositiveInt = 60

    def labels(self, vocabulary: Vocabulary) -> list[str]:
        return list(self.colours)

    @property
    def cost(self) -> Cost:
        return Cost(cpu_seconds=0.1)  # and no GPU

    def load(self, vocabulary: Vocabulary, device: torch.device) -> Callable[[Picture], Detections]:
        return self.detect  # a network would load its weights here, once a job

    def detect(self, picture: Picture) -> Detections:
        import cv2
        import torch

        labels, boxes, features = [], [], []
        for label, colours in self.colours.items():
            near = [(rgb - self.tolerance, rgb + self.tolerance) for rgb in np.array(colours)]
            mask = np.max([cv2.inRange(picture.rgb, low, high) for low, high in near], axis=0)
            joined = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((9, 9), np.uint8))
            for x, y, width, height, pixels in cv2.connectedComponentsWithStats(joined)[2][1:]:
                if pixels >= self.fewest_pixels:
                    labels.append(label)
                    boxes.append([x, y, x + width, y + height])
                    crop = picture.rgb[y : y + height, x : x + width]
                    features.append(cv2.resize(crop, (4, 4), interpolation=cv2.INTER_AREA) / 255)
        return Detections(
            boxes_xyxy=torch.tensor(np.reshape(boxes, (-1, 4))).float(),
            confidences=torch.ones(len(labels)),
            labels=labels,
            features=torch.tensor(np.reshape(features, (-1, 4 * 4 * 3))).float(),
        )
