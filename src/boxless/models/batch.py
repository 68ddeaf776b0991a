"""What the relation model sees: the pairs of some clips, end to end and unpadded."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor

from boxless.boxes import object_boxes, subject_boxes
from boxless.detection.cache import PairFeatures
from boxless.pair_layout import layout_features
from boxless.vocabulary import Vocabulary

Rows = NDArray[np.int64]


@dataclass(frozen=True)
class PairBatch:
    """N pairs, sorted by clip and then by frame."""

    subject_features: Tensor  # [N, F]
    object_features: Tensor  # [N, F]
    union_features: Tensor | None  # [N, C, grid, grid]
    boxes_xyxy: Tensor  # [N, 2, 4] in pixels: the subject's, then the object's
    classes: Tensor  # [N, 2]
    layouts: Tensor  # [N, LAYOUT_FEATURES]
    clip: Tensor  # [N], from 0
    frame: Tensor  # [N], from 0, counting on through the clips without gaps

    def __len__(self) -> int:
        return len(self.clip)


class PairSource:
    """Makes batches from rows of a table of pairs, fetching their features as needed."""

    def __init__(
        self, pairs: pd.DataFrame, features: Callable[[Rows], PairFeatures], vocabulary: Vocabulary
    ) -> None:
        self._features = features
        self._frames = pairs.frame.to_numpy()
        self._boxes = np.stack([subject_boxes(pairs), object_boxes(pairs)], axis=1)
        self._layouts = layout_features(pairs)
        names = (pairs.subject_class.to_numpy(), pairs.object_class.to_numpy())
        self._classes = np.column_stack([vocabulary.class_indices(column) for column in names])

    def batch(self, clips: Sequence[Rows], device: torch.device) -> PairBatch:
        """Each of `clips` holds rising row positions."""
        rows = np.concatenate(clips)
        clip = np.repeat(np.arange(len(clips)), [len(members) for members in clips])
        new_frame = (np.diff(self._frames[rows]) != 0) | (np.diff(clip) != 0)
        subject, object_, union = (
            None if values is None else torch.tensor(values, device=device).float()
            for values in self._features(rows)
        )
        assert subject is not None
        assert object_ is not None
        return PairBatch(
            subject_features=subject,
            object_features=object_,
            union_features=union,
            boxes_xyxy=torch.tensor(self._boxes[rows], device=device),
            classes=torch.tensor(self._classes[rows], device=device),
            layouts=torch.tensor(self._layouts[rows], device=device),
            clip=torch.tensor(clip, device=device),
            frame=torch.tensor(np.append(0, new_frame.cumsum()), device=device),
        )
