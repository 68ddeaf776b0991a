"""Which looks a frame needs: all of them, or only those at what has changed."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torchvision.ops import box_area, clip_boxes_to_image

from boxless.core.boxes import Region, fitted, iou, square_round
from boxless.detection.detectors.open.changes import Change
from boxless.detection.detectors.open.choosing import find_subjects
from boxless.detection.detectors.open.looks import Look, Looker, Rgb, is_within, whole_of
from boxless.detection.detectors.open.settings import OpenSettings
from boxless.vocabulary import Vocabulary

LARGEST_CROP = 0.7  # of the picture's area, above which a second look would see the same
FAINTEST_LOOKED_AT = 0.5  # as a share of the best subject's score
DOUBTFUL_SUBJECT = 0.3  # a confidence, below which the subject is most likely not there
SAME_VIEW_IOU = 0.7  # of the picture before and after the camera's move
SAME_CROP_IOU = 0.5
# The shares that may change unheeded: of the picture outside the crops, of a crop, and of a box.
STILL_OUTSIDE, STILL_CROP, STILL_BOX = 0.03, 0.01, 0.2


class _Seen(NamedTuple):
    rgb: Rgb  # the frame on which the look was taken
    look: Look


class Watcher:
    """A watcher gives the looks at each frame of one run, the whole picture's first."""

    def __init__(self, look: Looker, vocabulary: Vocabulary, settings: OpenSettings) -> None:
        self.look, self.vocabulary, self.settings = look, vocabulary, settings
        self._seen: list[_Seen] = []

    def __call__(self, rgb: Rgb) -> list[Look]:
        return self._look_again(rgb) or self._look_anew(rgb)

    def _look_anew(self, rgb: Rgb) -> list[Look]:
        whole = self.look(rgb, whole_of(rgb))
        squares = (_square_round(box, rgb) for box in self._sure_subjects(whole))
        looks = [whole, *(self.look(rgb, square) for square in squares if square)]
        self._seen = [_Seen(rgb, look) for look in looks]
        return looks

    def _look_again(self, rgb: Rgb) -> list[Look]:
        """Look only at the crops that changed. Give nothing if more did, or a subject is lost."""
        if not self._seen or self._seen[0].rgb.shape != rgb.shape:
            return []
        changes = [Change(seen.rgb, rgb) for seen in self._seen]
        whole, *crops = (_moved(s.look, c, rgb) for s, c in zip(self._seen, changes, strict=True))
        regions = np.reshape([crop.region for crop in crops], (-1, 4))
        view = iou(np.array(whole.region), np.array(whole_of(rgb)), inclusive=False)
        if view < SAME_VIEW_IOU or changes[0].share_outside(regions) > STILL_OUTSIDE:
            return []

        for place, (region, change) in enumerate(zip(regions, changes[1:], strict=True)):
            if change.share_within(region[None])[0] > STILL_CROP:
                square = fitted(region.reshape(2, 2).mean(0), region[2:] - region[:2], rgb)
                crops[place] = self.look(rgb, square)
                self._seen[place + 1] = _Seen(rgb, crops[place])
                if not self._holds_its_subject(crops[place], rgb):
                    return []

        boxes = whole.offers.boxes_xyxy
        is_stale = torch.from_numpy(changes[0].share_within(boxes.numpy()) > STILL_BOX)
        is_covered = torch.zeros_like(is_stale)
        for crop in crops:
            is_covered |= is_within(boxes, crop.region, rgb)
        return [whole._replace(offers=whole.offers.only(~(is_stale & is_covered))), *crops]

    def _sure_subjects(self, look: Look) -> Tensor:
        """Return the boxes [S, 4] of the subjects that are worth a second look."""
        rows, labels = find_subjects(look.offers, self.vocabulary)
        scores = look.offers.scores[rows, labels]
        is_sure = self.settings.calibration.confidences(scores) >= DOUBTFUL_SUBJECT
        is_sure &= scores >= FAINTEST_LOOKED_AT * scores[:1]
        return look.offers.boxes_xyxy[rows[is_sure][: self.settings.second_looks]]

    def _holds_its_subject(self, crop: Look, rgb: Rgb) -> bool:
        """A crop does if a square round one of its subjects would be much the same."""
        squares = filter(None, (_square_round(box, rgb) for box in self._sure_subjects(crop)))
        region = np.array(crop.region)
        return any(iou(np.array(own), region, inclusive=False) > SAME_CROP_IOU for own in squares)


def _moved(look: Look, change: Change, rgb: Rgb) -> Look:
    """Follow the camera with an earlier look."""
    left, top, right, bottom = change.moved(np.array([look.region]))[0].round().astype(int).tolist()
    boxes = torch.from_numpy(change.moved(look.offers.boxes_xyxy.numpy()))
    offers = look.offers._replace(boxes_xyxy=clip_boxes_to_image(boxes, rgb.shape[:2]))
    in_view = offers.only(box_area(offers.boxes_xyxy) > 0)
    return Look((left, top, right, bottom), in_view, look.feature_map)


def _square_round(box_xyxy: Tensor, rgb: Rgb) -> Region | None:
    """Return a square round the box, unless it would be most of the picture."""
    left, top, right, bottom = square = square_round(box_xyxy.numpy(), rgb)
    is_small = (right - left) * (bottom - top) <= LARGEST_CROP * rgb.shape[0] * rgb.shape[1]
    return square if is_small else None
