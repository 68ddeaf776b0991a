"""Which looks a frame needs: all of them, or only those at what has changed."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import torch
from torchvision.ops import box_area, clip_boxes_to_image

from boxless.core.boxes import Floats, Region, iou, nesting, square_round
from boxless.detection.detectors.open.changes import Change
from boxless.detection.detectors.open.choosing import SAME_THING_IOU, find_subjects
from boxless.detection.detectors.open.looks import Look, Looker, Rgb, is_within, whole_of
from boxless.detection.detectors.open.settings import OpenSettings
from boxless.vocabulary import Vocabulary

LARGEST_CROP = 0.7  # of the picture's area, above which a second look would see the same
FAINTEST_LOOKED_AT = 0.5  # as a share of the best subject's score
DOUBTFUL_SUBJECT = 0.3  # a confidence, below which the subject is most likely not there
SAME_VIEW_IOU = 0.7  # of the picture before and after the camera's move
SAME_CROP_IOU = 0.5
COVERED = 0.9  # the share of a subject's earlier box that must lie in a square
# The shares that may change unheeded: of the picture outside its crops, of a crop (or of a picture
# with none), and of a box.
STILL_OUTSIDE, STILL_CROP, STILL_BOX = 0.03, 0.01, 0.2


class _Seen(NamedTuple):
    rgb: Rgb  # the frame on which the look was taken
    look: Look
    subjects_xyxy: Floats  # [S, 4]: those that it is sure of, or the one that a crop follows


class _Recalled(NamedTuple):
    """An earlier look and its subjects have followed the camera to this frame."""

    look: Look
    subjects_xyxy: Floats
    change: Change


class Watcher:
    """A watcher gives the looks at each frame of one run, the whole picture's first."""

    def __init__(self, look: Looker, vocabulary: Vocabulary, settings: OpenSettings) -> None:
        self.look, self.vocabulary, self.settings = look, vocabulary, settings
        self._whole: _Seen | None = None
        self._crops: list[_Seen] = []

    def __call__(self, rgb: Rgb) -> list[Look]:
        return self._look_again(rgb) or self._look_anew(rgb)

    def _look_anew(self, rgb: Rgb) -> list[Look]:
        just_taken = [seen for seen in self._crops if seen.rgb is rgb]
        self._whole, self._crops = self._see(rgb, whole_of(rgb)), []
        for box in self._whole.subjects_xyxy:
            if _is_crop(square := square_round(box, rgb), rgb):
                fitting = (seen for seen in just_taken if _fits(seen.look.region, box, rgb))
                seen = next(fitting, None) or self._see(rgb, square)
                self._crops.append(seen._replace(subjects_xyxy=box[None]))
        return [seen.look for seen in (self._whole, *self._crops)]

    def _look_again(self, rgb: Rgb) -> list[Look]:
        """Look only where the subjects went. Give nothing if more changed, or one is lost."""
        if not self._whole or self._whole.rgb.shape != rgb.shape:
            return []
        whole, *crops = (_recalled(seen, rgb) for seen in (self._whole, *self._crops))
        squares = [square_round(crop.change.reach(crop.subjects_xyxy[0]), rgb) for crop in crops]
        # Those that got a square, where they stood when the whole picture was looked at.
        firsts = [b for b in whole.subjects_xyxy if crops and _is_crop(square_round(b, rgb), rgb)]
        if not _are_enough(squares, firsts, whole, rgb):
            return []

        looks = [crop.look for crop in crops]
        for place, (crop, square) in enumerate(zip(crops, squares, strict=True)):
            if crop.change.share_within(np.array([square]))[0] > STILL_CROP:
                seen = self._crops[place] = self._follow(rgb, square, crop.subjects_xyxy)
                if not len(seen.subjects_xyxy):
                    return []
                looks[place] = seen.look

        followed = (seen.subjects_xyxy[0] for seen in self._crops)
        if any(iou(a, b, inclusive=False) > SAME_THING_IOU for a, b in combinations(followed, 2)):
            return []  # two squares have come to follow one subject
        passed = [*(look.region for look in looks), *(square_round(box, rgb) for box in firsts)]
        return [_without_stale(whole, passed, rgb), *looks]

    def _follow(self, rgb: Rgb, square: Region, subject_xyxy: Floats) -> _Seen:
        """Look at a square, and keep only the subject that is most like this one [1, 4], if any."""
        seen = self._see(rgb, square)
        fitting = seen.subjects_xyxy[[_fits(square, box, rgb) for box in seen.subjects_xyxy]]
        order = np.argsort(-iou(fitting, subject_xyxy, inclusive=False), kind="stable")
        return seen._replace(subjects_xyxy=fitting[order[:1]])

    def _see(self, rgb: Rgb, region: Region) -> _Seen:
        look = self.look(rgb, region)
        rows, labels = find_subjects(look.offers, self.vocabulary)
        scores = look.offers.scores[rows, labels]
        is_sure = self.settings.calibration.confidences(scores) >= DOUBTFUL_SUBJECT
        is_sure &= scores >= FAINTEST_LOOKED_AT * scores[:1]
        sure = rows[is_sure][: self.settings.second_looks]
        return _Seen(rgb, look, look.offers.boxes_xyxy[sure].numpy())


def _recalled(seen: _Seen, rgb: Rgb) -> _Recalled:
    look, change = seen.look, Change(seen.rgb, rgb)
    left, top, right, bottom = change.moved(np.array([look.region]))[0].round().astype(int).tolist()
    boxes = torch.from_numpy(change.moved(look.offers.boxes_xyxy.numpy()))
    offers = look.offers._replace(boxes_xyxy=clip_boxes_to_image(boxes, rgb.shape[:2]))
    in_view = offers.only(box_area(offers.boxes_xyxy) > 0)
    moved = Look((left, top, right, bottom), in_view, look.feature_map)
    return _Recalled(moved, change.moved(seen.subjects_xyxy), change)


def _are_enough(
    squares: list[Region], subjects_xyxy: list[Floats], whole: _Recalled, rgb: Rgb
) -> bool:
    """Squares do for a whole look if they cover its subjects' boxes [4], and nearly all change."""
    regions, heeded = np.reshape(squares, (-1, 4)), STILL_OUTSIDE if squares else STILL_CROP
    views = np.array([whole.look.region, whole_of(rgb)])
    return bool(
        iou(views[0], views[1], inclusive=False) >= SAME_VIEW_IOU
        and whole.change.share_outside(regions) <= heeded
        and all(_is_crop(square, rgb) for square in squares)
        and all(nesting(box, regions).max() >= COVERED for box in subjects_xyxy)
    )


def _without_stale(earlier: _Recalled, regions: list[Region], rgb: Rgb) -> Look:
    """Drop an earlier look's boxes that have changed, if they lie within any of the regions."""
    look, _, change = earlier
    boxes = look.offers.boxes_xyxy
    is_stale = torch.from_numpy(change.share_within(boxes.numpy()) > STILL_BOX)
    is_covered = torch.zeros_like(is_stale)
    for region in regions:
        is_covered |= is_within(boxes, region, rgb)
    return look._replace(offers=look.offers.only(~(is_stale & is_covered)))


def _is_crop(square: Region, rgb: Rgb) -> bool:
    left, top, right, bottom = square
    return bool((right - left) * (bottom - top) <= LARGEST_CROP * rgb.shape[0] * rgb.shape[1])


def _fits(region: Region, subject_xyxy: Floats, rgb: Rgb) -> bool:
    """A region fits a subject if the subject's own square would be much the same."""
    own = np.array(square_round(subject_xyxy, rgb))
    return bool(iou(own, np.array(region), inclusive=False) > SAME_CROP_IOU)
