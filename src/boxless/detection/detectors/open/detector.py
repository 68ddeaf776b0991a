"""From a frame's looks to its detections."""

from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn import functional as F

from boxless.core.devices import send
from boxless.detection.detector import Detections, Picture, RunDetector
from boxless.detection.detectors.open.choosing import choose, discounts
from boxless.detection.detectors.open.looks import Look, Looker, Offers
from boxless.detection.detectors.open.reuse import Watcher
from boxless.detection.detectors.open.settings import OpenSettings
from boxless.detection.pooling import features_of_nearest, pool_regions
from boxless.vocabulary import Vocabulary

MAP_SIDE = 48  # cells of the map on which all looks at a frame are laid


class LoadedOpenDetector(RunDetector):
    def __init__(
        self, settings: OpenSettings, vocabulary: Vocabulary, device: torch.device
    ) -> None:
        self.settings, self.vocabulary = settings, vocabulary
        self.look = Looker(settings, vocabulary, device)

    def detect_run(self, pictures: Iterator[Picture]) -> Iterator[Detections]:
        watch = Watcher(self.look, self.vocabulary, self.settings)
        for picture in pictures:
            height, width, _ = picture.rgb.shape
            yield self._detections(watch(picture.rgb), torch.tensor([width, height] * 2))

    def _detections(self, looks: list[Look], size: Tensor) -> Detections:
        offers = Offers(*map(torch.cat, zip(*(look.offers for look in looks), strict=True)))
        rows, labels = choose(offers, self.vocabulary, self.settings)
        boxes, scores = offers.boxes_xyxy[rows], offers.scores[rows, labels]
        confidences = self.settings.calibration.confidences(scores) * discounts(
            boxes, scores, labels
        )
        names = [self.vocabulary.classes[label] for label in labels.tolist()]
        # Each value is then of order 1, as in other detectors' features.
        features = F.normalize(offers.vectors) * offers.vectors.shape[1] ** 0.5
        feature_map = _joint_map(looks, size)

        def pool(boxes_xyxy: Tensor, grid: int) -> Tensor:
            return pool_regions(
                feature_map, send(boxes_xyxy / size, feature_map.device), grid
            ).cpu()

        def describe(boxes_xyxy: Tensor) -> Tensor:
            return features_of_nearest(offers.boxes_xyxy, features, boxes_xyxy)

        return Detections(boxes, confidences, names, features[rows], pool, describe)


def _joint_map(looks: list[Look], size: Tensor) -> Tensor:
    """Lay the crops' maps over the whole picture's, the best subject's last: [C, h, w]."""
    whole, *crops = looks
    device = whole.feature_map.device
    centres = (torch.arange(MAP_SIDE) + 0.5) / MAP_SIDE
    places = torch.stack(torch.meshgrid(centres, centres, indexing="xy"), 2) * size[:2]

    def sampled(look: Look) -> tuple[Tensor, Tensor]:
        start, end = torch.tensor(look.region).view(2, 2)
        grid = send(2 * (places - start) / (end - start) - 1, device)
        values = F.grid_sample(look.feature_map[None], grid[None], "nearest", "border", False)
        return values[0], (grid.abs() <= 1).all(2)

    joint, _ = sampled(whole)
    for values, is_inside in map(sampled, reversed(crops)):
        joint = torch.where(is_inside, values, joint)
    return joint
