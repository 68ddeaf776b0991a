"""What every method's detector is: a network that finds its classes in a picture."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torchvision.ops import batched_nms

from boxless.core.boxes import CORNERS, Floats
from boxless.core.errors import BoxlessError
from boxless.core.hub import pinned
from boxless.core.progress import tracked
from boxless.data.media.pictures import read_picture
from boxless.detection.detector import Detections
from boxless.detection.pooling import pool_regions
from boxless.localization.regions import as_tensor
from boxless.localization.tables import DETECTED_BOXES
from boxless.storage.networks import (
    load_weights,
    read_network_settings,
    read_revisions,
    save_network,
)

ReadPicture = Callable[[], NDArray[np.uint8]]  # gives [H, W, 3], for a network that looks again


class Found(NamedTuple):
    """This holds the objects that were found in one picture, on the CPU."""

    windows: Tensor  # [N, 4]: corners as fractions of the picture
    confidences: Tensor  # [N]
    kinds: Tensor  # [N]: places among the network's classes

    @classmethod
    def of(cls, by_kind: Mapping[int, tuple[Tensor, Tensor]]) -> Self:
        parts = [(*own, torch.full([len(own[0])], kind)) for kind, own in by_kind.items()]
        return cls.joined(parts)

    @classmethod
    def joined(cls, parts: Sequence[tuple[Tensor, Tensor, Tensor]]) -> Self:
        nothing = torch.empty(0, 4), torch.empty(0), torch.empty(0).long()
        return cls(*map(torch.cat, zip(nothing, *parts, strict=True)))

    def distinct(self, iou: float) -> Self:
        """Sort by confidence, and drop the windows that overlap a better one of their class."""
        return self.taken(batched_nms(*self, iou))

    def taken(self, at: Tensor | slice) -> Self:
        return type(self)(*(column[at] for column in self))


class Locator(nn.Module):
    stages: Mapping[str, str]  # where the workflow stores each array of `describe`
    revisions: Mapping[str, str]  # the commits of the hub models whose features it reads
    map_name: ClassVar[str]  # the array [g, g, C] that describes boxes

    def __init__(self, classes: Sequence[str], **arguments: Any) -> None:
        """`arguments` are the subclass's other ones, as JSON can hold them."""
        super().__init__()
        self.classes = list(classes)
        self.blueprint = {**arguments, "classes": self.classes}

    def describe(self, rgb: NDArray[np.uint8]) -> dict[str, Floats]:
        """Compute the arrays that `find` takes, from a picture [H, W, 3]."""
        raise NotImplementedError

    def find(self, arrays: Mapping[str, Floats], picture: ReadPicture | None) -> Found:
        """Return objects, the most confident first. It looks closer only given the `picture`."""
        raise NotImplementedError

    def described(
        self,
        boxes_xyxy: Tensor,
        confidences: Tensor,
        labels: Sequence[str],
        arrays: Mapping[str, Floats],
        size: Tensor,
    ) -> Detections:
        """Give boxes [N, 4] their features from a picture's `arrays`. `size` is (w, h, w, h)."""
        feature_map = as_tensor(arrays[self.map_name]).permute(2, 0, 1)

        def pool(boxes_xyxy: Tensor, grid: int) -> Tensor:
            return pool_regions(feature_map, boxes_xyxy / size, grid)

        def describe(boxes_xyxy: Tensor) -> Tensor:
            return pool(boxes_xyxy, 1).flatten(1)

        return Detections(boxes_xyxy, confidences, labels, describe(boxes_xyxy), pool, describe)

    def save(self, folder: Path) -> None:
        save_network(self, self.blueprint, self.revisions, folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            with pinned(read_revisions(folder)):
                network = cls(**read_network_settings(folder))
        except (TypeError, ValueError) as error:
            raise BoxlessError(
                f"The settings of the detector in {folder} are damaged: {error}"
            ) from None
        load_weights(network, folder)
        return network


def boxes_table(
    images: pd.DataFrame, classes: Sequence[str], find: Callable[[str, ReadPicture], Found]
) -> pd.DataFrame:
    """Return the DETECTED_BOXES of some IMAGES. `find` gets each image's name and picture."""
    rows = []
    listed = images[["image", "path", "width", "height"]].to_numpy()
    for image, path, *size in tracked(listed, "detecting", "image"):
        windows, confidences, kinds = find(image, cache(partial(read_picture, Path(path))))
        corners = (windows.numpy() * (2 * size)).T
        names = [classes[kind] for kind in kinds]
        columns = {"image": image, "class_name": names, "confidence": confidences.numpy()}
        rows.append(pd.DataFrame(columns | dict(zip(CORNERS, corners, strict=True))))
    return DETECTED_BOXES.concat(rows)


def detect(
    network: Locator, images: pd.DataFrame, stored: Mapping[str, Mapping[str, Floats]]
) -> pd.DataFrame:
    """Return the DETECTED_BOXES of some IMAGES, whose arrays are `stored` by name and image."""
    return boxes_table(
        images, network.classes, lambda image, rgb: network.find(arrays_of(stored, image), rgb)
    )


def arrays_of(stored: Mapping[str, Mapping[str, Floats]], image: str) -> dict[str, Floats]:
    return {name: own[image] for name, own in stored.items()}
