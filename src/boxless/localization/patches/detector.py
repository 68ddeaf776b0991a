"""The detector of `patches`. It needs no window proposals, and looks again at small things."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torchvision.ops import batched_nms, box_area

from boxless.core.boxes import Floats
from boxless.localization.network import Found, Locator, Picture
from boxless.localization.patches.features import PatchFeatures
from boxless.localization.patches.instances import SAME, instances, regions
from boxless.localization.patches.maps import ClassMaps
from boxless.localization.patches.voter import Voter
from boxless.localization.settings import PatchSettings

FAINTEST, MOST_INSTANCES = 0.08, 6  # the peak from which a map is searched, and for how many
SMALL = 0.07  # of the picture's area
CLOSER_CUT = 0.7
MARGIN, MARGIN_PIXELS, LEAST_ASPECT = 1.5, 16, 0.6  # of the crop around a small window


class PatchDetector(Locator):
    stages: ClassVar[dict[str, str]] = {"looks": "test_patches", "meanings": "test_patches"}
    map_name: ClassVar[str] = "looks"

    def __init__(
        self,
        classes: Sequence[str],
        patches: Mapping[str, object],
        channels: int,
        words: Sequence[int],
        closer_looks: int,
    ) -> None:
        """`words` is the shape of the words' vectors."""
        sizes = {"channels": channels, "words": list(words), "closer_looks": closer_looks}
        super().__init__(classes, patches=dict(patches), **sizes)
        self.settings, self.closer_looks = PatchSettings.model_validate(patches), closer_looks
        self.maps, self.voter = ClassMaps(channels, len(classes), *words), Voter(channels)

    @cached_property
    def features(self) -> PatchFeatures:
        return PatchFeatures(self.settings, self.maps.mean.device)

    def describe(self, rgb: NDArray[np.uint8]) -> dict[str, Floats]:
        return self.features([rgb])[0]

    @torch.inference_mode()
    def find(self, arrays: Mapping[str, Floats], picture: Picture) -> Found:
        maps, votes = self.maps(arrays), self._votes(arrays)
        kinds = (maps.amax(1) > FAINTEST).nonzero()[:, 0].tolist()
        found = Found.of({kind: instances(maps[kind], votes, MOST_INSTANCES) for kind in kinds})
        found = found.taken(found.confidences.argsort(descending=True, stable=True))
        small = (box_area(found.windows) < SMALL).nonzero()[: self.closer_looks, 0]
        if len(small):
            windows, heat = self._closer(picture(), found.taken(small), None)
            found.windows[small] = windows
            found.confidences[small] = found.confidences[small] ** A * heat**B
        return found.taken(batched_nms(*found, SAME))

    @torch.inference_mode()
    def locate(self, arrays: Mapping[str, Floats], picture: Picture, present: Tensor) -> Found:
        """One window for each class that the flags [K] say is `present`."""
        maps, votes = self.maps(arrays, present), self._votes(arrays)
        kinds = present.nonzero()[:, 0].tolist()
        found = Found.of({kind: instances(maps[kind], votes, most=1) for kind in kinds})
        small = (box_area(found.windows) < SMALL).nonzero()[: self.closer_looks, 0]
        if len(small):
            found.windows[small], _ = self._closer(picture(), found.taken(small), present)
        return found

    def _votes(self, arrays: Mapping[str, Floats]) -> Tensor:
        return self.voter(self.maps.patches(arrays["looks"])[None])[0].clamp(0, 1).cpu()

    def _closer(
        self, rgb: NDArray[np.uint8], small: Found, present: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """Each window again [N, 4], from a crop around it, and its map's peak [N] there."""
        size = torch.tensor(rgb.shape[1::-1] * 2)
        crops = around(small.windows * size, MARGIN, LEAST_ASPECT, size)
        looks = self.features.closer([rgb[y1:y2, x1:x2] for x1, y1, x2, y2 in crops.tolist()])
        maps = [
            self.maps({"looks": own}, present)[k] for own, k in zip(looks, small.kinds, strict=True)
        ]
        windows = torch.stack([regions(own, CLOSER_CUT, lightest=1)[0] for own in maps])
        return within(crops / size, windows), torch.stack(maps).amax(1)


A, B = 0.5, 0.5


def around(boxes_xyxy: Tensor, margin: float, least_aspect: float, size: Tensor) -> Tensor:
    """Crops [N, 4] in whole pixels of a picture whose `size` is (width, height, width, height)."""
    near, far = boxes_xyxy.split(2, dim=1)
    sides = (far - near).maximum(least_aspect * (far - near).amax(1, keepdim=True))
    reach = (margin * sides + MARGIN_PIXELS) / 2
    crops = torch.cat([(near + far) / 2 - reach, (near + far) / 2 + reach], 1)
    return crops.clamp(min=0).minimum(size).round().long()


def within(crops: Tensor, windows: Tensor) -> Tensor:
    """Windows [N, 4] of crops, as windows of the picture that those are windows [..., 4] of."""
    near, far = crops.split(2, dim=-1)
    return near.tile(2) + windows * (far - near).tile(2)
