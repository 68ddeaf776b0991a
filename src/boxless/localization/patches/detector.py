"""The detector of `patches`. It needs no window proposals, and looks again at small things."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torchvision.ops import box_area

from boxless.core.boxes import Floats
from boxless.core.hub import pinned
from boxless.core.precision import without_tf32
from boxless.core.requirements import required_revisions
from boxless.localization.crops import around, cropped, within
from boxless.localization.network import Found, Locator, ReadPicture
from boxless.localization.patches.features import PatchFeatures
from boxless.localization.patches.heads import Calibration
from boxless.localization.patches.instances import instances, regions, voted_instances
from boxless.localization.patches.maps import ClassMaps
from boxless.localization.patches.voter import Voter
from boxless.localization.settings import PatchSettings

FAINTEST, MOST_INSTANCES = 0.08, 6  # the peak from which a map is searched, and for how many
SMALL = 0.07  # of the picture's area
WORTH_A_LOOK = 0.003  # the least confidence, before calibration
CLOSER_CUT, LIGHTEST_NEIGHBOUR, NEIGHBOUR_DOUBT = 0.7, 0.3, 0.6
DUPLICATE = 0.4  # IoU
MARGIN, LEAST_ASPECT = 1.5, 0.6  # of the crop around a small window


class PatchDetector(Locator):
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
        self.revisions = required_revisions(self.settings.requirements(""))
        self.maps, self.voter = ClassMaps(channels, len(classes), *words), Voter(channels)
        self.calibration = Calibration()
        self.stages = dict.fromkeys(self.settings.arrays, "test_patches")

    @cached_property
    def features(self) -> PatchFeatures:
        with pinned(self.revisions):
            return PatchFeatures(self.settings, self.maps.mean.device)

    def describe(self, rgb: NDArray[np.uint8]) -> dict[str, Floats]:
        return self.features([rgb])[0]

    @torch.inference_mode()
    def find(self, arrays: Mapping[str, Floats], picture: ReadPicture | None) -> Found:
        found = self.glance(arrays)
        if picture:
            found = self._with_closer_looks(found, picture)
        return found._replace(confidences=self.calibration(found.confidences))

    def _with_closer_looks(self, found: Found, picture: ReadPicture) -> Found:
        small = self._small(found) & (found.confidences > WORTH_A_LOOK)
        parts = [found.taken(~small)]
        closer = self._closer(found.taken(small), picture, None)
        for _, confidence, kind, windows in zip(*found.taken(small), closer, strict=True):
            shares = torch.tensor([1, *[NEIGHBOUR_DOUBT] * (len(windows) - 1)])
            parts.append(Found.of({int(kind): (windows, confidence * shares)}))
        return Found.joined(parts).distinct(DUPLICATE)

    @torch.inference_mode()
    def glance(self, arrays: Mapping[str, Floats]) -> Found:
        """Find objects without a closer look, and with confidences not yet calibrated."""
        maps, votes = self.maps(arrays), self._votes(arrays)
        kinds = (maps.amax(1) > FAINTEST).nonzero()[:, 0].tolist()
        both = [
            Found.of({kind: way(maps[kind], votes, MOST_INSTANCES) for kind in kinds})
            for way in (instances, voted_instances)
        ]
        return Found.joined(both).distinct(DUPLICATE)

    @torch.inference_mode()
    def locate(self, arrays: Mapping[str, Floats], picture: ReadPicture, present: Tensor) -> Found:
        """Find one window for each class that the flags [K] say is `present`."""
        maps, votes = self.maps(arrays, present), self._votes(arrays)
        kinds = present.nonzero()[:, 0].tolist()
        found = Found.of({kind: instances(maps[kind], votes, most=1) for kind in kinds})
        small = self._small(found)
        closer = self._closer(found.taken(small), picture, present)
        for at, windows in zip(small.nonzero()[:, 0], closer, strict=True):
            found.windows[at] = windows[0]
        return found

    @without_tf32()
    def _votes(self, arrays: Mapping[str, Floats]) -> Tensor:
        return self.voter(self.maps.patches(arrays["looks"])[None])[0].clamp(0, 1).cpu()

    def _small(self, found: Found) -> Tensor:
        """Flag [N] the windows that get a closer look."""
        small = box_area(found.windows) < SMALL
        return small & (small.cumsum(0) <= self.closer_looks)

    def _closer(
        self, small: Found, picture: ReadPicture, present: Tensor | None
    ) -> Iterator[Tensor]:
        """Yield for each of `small` its class's windows [N, 4] in a crop around it, best first."""
        if not len(small.kinds):
            return
        size = torch.tensor(picture().shape[1::-1] * 2)
        crops = around(small.windows * size, MARGIN, LEAST_ASPECT, size)
        looks = self.features.closer([cropped(picture(), crop) for crop in crops])
        for kind, crop, own in zip(small.kinds, crops, looks, strict=True):
            class_map = self.maps({"looks": own}, present)[kind]
            yield within(crop / size, regions(class_map, CLOSER_CUT, LIGHTEST_NEIGHBOUR))
