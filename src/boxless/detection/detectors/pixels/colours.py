"""Finding patches of the demo's colours."""

from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d

from boxless.data.demo.palette import CLASS_COLOURS
from boxless.detection.detector import Detections, Picture

LABELS = tuple(CLASS_COLOURS)
BACKGROUND = len(LABELS)
TOLERANCE = 36  # the distance in RGB at which a colour stops counting as a class's
REACH = 5  # patches of one class within twice this many pixels are one object
FEWEST_PIXELS = 60
STRIDE, FEATURE_GRID = 3, 3


class ColourFinder:
    """This finds connected patches of each colour. Truer colours give higher confidences."""

    def __init__(self) -> None:
        # Each of the 65,536 colours of 16 bits is classified once, here.
        codes = np.arange(2**16, dtype=np.uint16).view(np.uint8).reshape(-1, 1, 2)
        colours = cv2.cvtColor(codes, cv2.COLOR_BGR5652RGB) + np.array([4, 2, 4])  # bins' centres
        distances = np.stack(
            [np.linalg.norm(colours - own, axis=2).min(axis=1) for own in CLASS_COLOURS.values()]
        )
        self._error = distances.min(axis=0) / TOLERANCE
        self._class = np.where(self._error < 1, distances.argmin(0), BACKGROUND).astype(np.uint8)

    def __call__(self, picture: Picture) -> Detections:
        codes = cv2.cvtColor(picture.rgb, cv2.COLOR_RGB2BGR565).view(np.uint16)[..., 0]
        classes = self._class.take(codes)
        # Blended edges can have any class's colour, so only pixels amid their own kind count.
        classes[cv2.morphologyEx(classes, cv2.MORPH_GRADIENT, _square(1)) > 0] = BACKGROUND

        boxes, confidences, labels = [], [], []
        for index, label in enumerate(LABELS):
            for rows, columns in _components(classes == index):
                # The edge that was set aside above is given back.
                boxes.append([columns.min() - 1, rows.min() - 1, columns.max() + 2, rows.max() + 2])
                confidences.append(1 - 0.5 * self._error[codes[rows, columns]].mean())
                labels.append(label)
        height, width = classes.shape
        corners = np.reshape(boxes, (-1, 4)).clip(0, [width, height] * 2)
        boxes_xyxy = torch.tensor(corners, dtype=torch.float32)
        pool = partial(_pool, _feature_map(picture.rgb, classes))
        return Detections(
            boxes_xyxy=boxes_xyxy,
            confidences=torch.tensor(confidences, dtype=torch.float32),
            labels=labels,
            features=pool(boxes_xyxy, FEATURE_GRID).flatten(1),
            pool=pool,
            describe=lambda boxes_xyxy: pool(boxes_xyxy, FEATURE_GRID).flatten(1),
        )


def _square(radius: int) -> NDArray[np.uint8]:
    return np.ones((2 * radius + 1, 2 * radius + 1), np.uint8)


def _components(mask: NDArray[np.bool_]) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    """Yield the rows and columns of each object's pixels, joined across thin things in front."""
    grown = cv2.dilate(mask.view(np.uint8), _square(REACH))
    outlines, _ = cv2.findContours(grown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    for outline in outlines:
        x, y, width, height = cv2.boundingRect(outline)
        inside = np.zeros((height, width), np.uint8)
        cv2.fillPoly(inside, [outline], (1,), offset=(-x, -y))
        rows, columns = np.nonzero(inside & mask[y : y + height, x : x + width])
        if len(rows) >= FEWEST_PIXELS:
            yield rows + y, columns + x


def _feature_map(rgb: NDArray[np.uint8], classes: NDArray[np.uint8]) -> Tensor:
    """Stack the colours and a mask for each class: [3 + classes, H / STRIDE, W / STRIDE]."""
    colour = rgb[::STRIDE, ::STRIDE].transpose(2, 0, 1) / np.float32(255)
    masks = classes[::STRIDE, ::STRIDE] == np.arange(len(LABELS))[:, None, None]
    return torch.from_numpy(np.concatenate([colour, masks], dtype=np.float32))


def _pool(feature_map: Tensor, boxes_xyxy: Tensor, grid: int) -> Tensor:
    """Average the map [C, h, w] in each cell of each box: [P, C, grid, grid]."""
    pooled = torch.empty(len(boxes_xyxy), len(feature_map), grid, grid)
    last = torch.tensor(feature_map.shape[:0:-1] * 2) - 1  # a true box may pass the edge
    cells = (boxes_xyxy / STRIDE).long().clamp(min=0).minimum(last)
    for index, (x1, y1, x2, y2) in enumerate(cells.tolist()):
        pooled[index] = adaptive_avg_pool2d(feature_map[:, y1 : y2 + 1, x1 : x2 + 1], grid)
    return pooled
