"""What a detector back end provides.

A back end is a module with the two functions of `Backend`, and a line in `registry`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from boxless.data.vocabulary import Vocabulary

ClassMap = Mapping[str, tuple[str, ...]]  # a detector's label -> the dataset's classes for it


@dataclass(frozen=True)
class Picture:
    video: str
    frame: int
    rgb: NDArray[np.uint8]  # [H, W, 3]


@dataclass(frozen=True)
class Detections:
    """One picture's detections under the detector's own labels, as float32 on the CPU."""

    boxes_xyxy: Tensor  # [N, 4] in the picture's pixels
    confidences: Tensor  # [N]
    labels: Sequence[str]
    features: Tensor  # [N, F]; F is right even when N is 0
    # (boxes_xyxy [P, 4], grid) -> [P, C, grid, grid], from the backbone pass already made.
    # C is right even when P is 0. None if the detector has no feature map.
    pool: Callable[[Tensor, int], Tensor] | None


class Detector(Protocol):
    def __call__(self, picture: Picture) -> Detections: ...


class Backend(Protocol):
    def class_map(
        self, settings: Any, vocabulary: Vocabulary, synonyms: Mapping[str, Sequence[str]]
    ) -> ClassMap:
        """The labels that reach the dataset's classes. Quick: it loads no weights."""

    def load(self, settings: Any, vocabulary: Vocabulary, device: torch.device) -> Detector: ...
