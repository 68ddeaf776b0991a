"""What the relation model sees: the pairs of some clips, end to end and unpadded."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor

from boxless.core.boxes import object_boxes, subject_boxes
from boxless.core.devices import send
from boxless.detection.cache import PairFeatures, ProposalCache
from boxless.grounding.pair_layout import layout_features
from boxless.tables import object_box_classes
from boxless.vocabulary import Vocabulary

Rows = NDArray[np.int64]


@dataclass(frozen=True)
class PairBatch:
    """A batch holds N pairs among D detections, sorted by clip and then by frame."""

    # On the model's device.
    features: Tensor  # [D, F]
    members: Tensor  # [N, 2] rows of `features`: the subject's, then the object's
    union_features: Tensor | None  # [N, C, grid, grid]
    layouts: Tensor  # [N, LAYOUT_FEATURES]

    # On the host, so that forming sequences never waits for a GPU.
    boxes_xyxy: Tensor  # [N, 2, 4] in pixels
    classes: Tensor  # [N, 2]; a subject alone has its own class twice, as it has its box
    clip: Tensor  # [N], from 0
    frame: Tensor  # [N], from 0, counting on through the clips without gaps
    position: Tensor  # [N] of the frame in its clip, where frames without pairs count too

    @property
    def device(self) -> torch.device:
        return self.features.device

    @property
    def is_alone(self) -> Tensor:
        """The flags [N], on the model's device, mark each pair of a subject with itself."""
        return self.members[:, 0] == self.members[:, 1]

    def __len__(self) -> int:
        return len(self.clip)


class PairSource:
    """A source makes batches from rows of a table of pairs, fetching their features as needed.

    The table has PAIRS' columns, and each frame's `position` in its clip.
    """

    def __init__(
        self, pairs: pd.DataFrame, features: Callable[[Rows], PairFeatures], vocabulary: Vocabulary
    ) -> None:
        self.pairs, self._features = pairs, features
        self._frames, self._positions = pairs.frame.to_numpy(), pairs.position.to_numpy(np.int64)
        self._detections = pairs[["subject", "object"]].to_numpy(np.int64)
        self._boxes = np.stack([subject_boxes(pairs), object_boxes(pairs)], axis=1)
        self._layouts = layout_features(pairs)
        columns = (pairs.subject_class.factorize(), object_box_classes(pairs).factorize())
        self._classes = np.column_stack(
            [vocabulary.class_indices(list(map(str, names)))[codes] for codes, names in columns]
        )

    def batch(self, clips: Sequence[Rows], device: torch.device) -> PairBatch:
        """Each of `clips` holds rising row positions."""
        rows = np.concatenate(clips)
        clip = np.repeat(np.arange(len(clips)), [len(members) for members in clips])
        new_frame = (np.diff(self._frames[rows]) != 0) | (np.diff(clip) != 0)
        frame = np.append(0, new_frame.cumsum())

        # A detection is in many pairs, and its feature need only be projected once.
        subject, object_, union = self._features(rows)
        identities = frame << 32 | self._detections[rows].T
        _, first, members = np.unique(identities.ravel(), return_index=True, return_inverse=True)
        features = np.concatenate([subject, object_])[first]
        return PairBatch(
            features=send(torch.from_numpy(features), device).float(),
            members=send(torch.from_numpy(members.reshape(2, -1).T.copy()), device),
            union_features=None if union is None else send(torch.from_numpy(union), device).float(),
            layouts=send(torch.from_numpy(self._layouts[rows]), device),
            boxes_xyxy=torch.from_numpy(self._boxes[rows]),
            classes=torch.from_numpy(self._classes[rows]),
            clip=torch.from_numpy(clip),
            frame=torch.from_numpy(frame),
            position=torch.from_numpy(self._positions[rows]),
        )


def cached_pairs(
    cache: ProposalCache, wanted: pd.DataFrame, key: list[str], vocabulary: Vocabulary
) -> PairSource:
    """Select the cache's pairs whose `key` is in `wanted`, with the columns of both."""
    pairs = cache.pairs.reset_index(names="cache_row").merge(wanted, on=key)
    cache_rows = pairs.cache_row.to_numpy()
    return PairSource(pairs, lambda rows: cache.features(cache_rows[rows]), vocabulary)
