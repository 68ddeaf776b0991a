"""A picture's upright size, annotations turned to match it, and boxes from masks."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import ExifTags

from boxless.data.entries import Instance, Mask
from boxless.data.media.pictures import opened_picture, picture_size
from boxless.data.reading import Box

SMALLEST_REGION = 0.002  # of the picture; smaller ones are specks, not objects
# EXIF orientations that swap the axes, and whether they then reverse x and y.
SIDEWAYS = {5: (False, False), 6: (True, False), 7: (True, True), 8: (False, True)}


class Shape(NamedTuple):
    """Of the upright picture."""

    width: int
    height: int
    orientation: int

    def is_sideways(self, annotated_size: tuple[int, ...] | None) -> bool:
        """Whether an annotation of this width and height was made on the pixels as stored."""
        swapped = annotated_size == (self.height, self.width) and self.width != self.height
        return swapped and self.orientation in SIDEWAYS

    @property
    def turns_unseen(self) -> bool:
        """Whether turning it upright moves its pixels, yet keeps its size."""
        return self.orientation in (2, 3, 4) or (
            self.orientation in SIDEWAYS and self.width == self.height
        )

    def upright_box(self, box: Box) -> Box:
        y1, x1, y2, x2 = box
        reverse_x, reverse_y = SIDEWAYS[self.orientation]
        x1, x2 = (self.width - x2, self.width - x1) if reverse_x else (x1, x2)
        y1, y2 = (self.height - y2, self.height - y1) if reverse_y else (y1, y2)
        return x1, y1, x2, y2

    def upright_mask(self, mask: Mask) -> Mask:
        reverse_x, reverse_y = SIDEWAYS[self.orientation]
        return mask.T[:: -1 if reverse_y else 1, :: -1 if reverse_x else 1]


def read_shape(path: Path) -> Shape:
    """The picture is decoded too, so that a cut file is found before any long job."""
    with opened_picture(path) as stored:
        orientation = stored.getexif().get(ExifTags.Base.Orientation, 1)
        stored.draft(None, (1, 1))  # a JPEG at an eighth of its size
        stored.load()
    return Shape(*picture_size(path), orientation)


def regions_as_instances(mask: Mask, things: Sequence[str]) -> list[Instance]:
    """A box for each connected region of each thing."""
    instances = []
    for place in np.intersect1d(mask, np.arange(len(things))):
        regions = cv2.connectedComponentsWithStats((mask == place).astype(np.uint8))[2][1:]
        instances += [
            Instance(things[place], (x, y, x + width, y + height))
            for x, y, width, height, area in regions.tolist()
            if area >= SMALLEST_REGION * mask.size
        ]
    return instances
