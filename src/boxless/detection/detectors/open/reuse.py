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


class Watcher:
    """A watcher gives the looks at each frame of one run, the whole picture's first."""

    def __init__(self, look: Looker, vocabulary: Vocabulary, settings: OpenSettings) -> None:
        self.look, self.vocabulary, self.settings = look, vocabulary, settings
        self._seen: list[_Seen] = []

    def __call__(self, rgb: Rgb) -> list[Look]:
        return self._look_again(rgb) or self._look_anew(rgb)

    def _look_anew(self, rgb: Rgb) -> list[Look]:
        whole, crops = self._see(rgb, whole_of(rgb)), []
        just_taken = [seen for seen in self._seen[1:] if seen.rgb is rgb]
        for box in whole.subjects_xyxy:
            if _is_crop(square := square_round(box, rgb), rgb):
                fitting = (seen for seen in just_taken if _fits(seen.look.region, box, rgb))
                seen = next(fitting, None) or self._see(rgb, square)
                crops.append(seen._replace(subjects_xyxy=box[None]))
        self._seen = [whole, *crops]
        return [seen.look for seen in self._seen]

    def _look_again(self, rgb: Rgb) -> list[Look]:
        """Look only where the subjects went. Give nothing if more changed, or one is lost."""
        if not self._seen or self._seen[0].rgb.shape != rgb.shape:
            return []
        changes = [Change(seen.rgb, rgb) for seen in self._seen]
        whole, *crops = (_moved(s.look, c, rgb) for s, c in zip(self._seen, changes, strict=True))
        subjects = [c.moved(s.subjects_xyxy) for s, c in zip(self._seen, changes, strict=True)]
        squares = [
            square_round(change.reach(box), rgb)
            for (box,), change in zip(subjects[1:], changes[1:], strict=True)
        ]
        # Those that got a square, where they stood when the whole picture was looked at.
        firsts = [box for box in subjects[0] if crops and _is_crop(square_round(box, rgb), rgb)]
        if not _are_enough(squares, firsts, whole, changes[0], rgb):
            return []

        for place, square in enumerate(squares, 1):
            if changes[place].share_within(np.array([square]))[0] > STILL_CROP:
                seen = self._seen[place] = self._see(rgb, square)
                fitting = np.array([box for box in seen.subjects_xyxy if _fits(square, box, rgb)])
                if not len(fitting):
                    return []
                same = iou(fitting, subjects[place], inclusive=False).argmax()
                self._seen[place] = seen._replace(subjects_xyxy=fitting[same, None])
                crops[place - 1] = seen.look

        followed = (seen.subjects_xyxy[0] for seen in self._seen[1:])
        if any(iou(a, b, inclusive=False) > SAME_THING_IOU for a, b in combinations(followed, 2)):
            return []  # two squares have come to follow one subject
        passed = [*(crop.region for crop in crops), *(square_round(box, rgb) for box in firsts)]
        return [_without_stale(whole, changes[0], passed, rgb), *crops]

    def _see(self, rgb: Rgb, region: Region) -> _Seen:
        look = self.look(rgb, region)
        rows, labels = find_subjects(look.offers, self.vocabulary)
        scores = look.offers.scores[rows, labels]
        is_sure = self.settings.calibration.confidences(scores) >= DOUBTFUL_SUBJECT
        is_sure &= scores >= FAINTEST_LOOKED_AT * scores[:1]
        sure = rows[is_sure][: self.settings.second_looks]
        return _Seen(rgb, look, look.offers.boxes_xyxy[sure].numpy())


def _moved(look: Look, change: Change, rgb: Rgb) -> Look:
    """Follow the camera with an earlier look."""
    left, top, right, bottom = change.moved(np.array([look.region]))[0].round().astype(int).tolist()
    boxes = torch.from_numpy(change.moved(look.offers.boxes_xyxy.numpy()))
    offers = look.offers._replace(boxes_xyxy=clip_boxes_to_image(boxes, rgb.shape[:2]))
    in_view = offers.only(box_area(offers.boxes_xyxy) > 0)
    return Look((left, top, right, bottom), in_view, look.feature_map)


def _are_enough(
    squares: list[Region], subjects_xyxy: list[Floats], whole: Look, change: Change, rgb: Rgb
) -> bool:
    """Squares do for a whole look if they cover its subjects' boxes [4], and nearly all change."""
    regions, heeded = np.reshape(squares, (-1, 4)), STILL_OUTSIDE if squares else STILL_CROP
    return bool(
        iou(np.array(whole.region), np.array(whole_of(rgb)), inclusive=False) >= SAME_VIEW_IOU
        and change.share_outside(regions) <= heeded
        and all(_is_crop(square, rgb) for square in squares)
        and all(nesting(box, regions).max() >= COVERED for box in subjects_xyxy)
    )


def _without_stale(look: Look, change: Change, regions: list[Region], rgb: Rgb) -> Look:
    """Drop an earlier look's boxes that have changed, if they lie within any of the regions."""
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
