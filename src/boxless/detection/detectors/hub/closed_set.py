"""Detectors with a fixed list of labels."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor

from boxless.detection.detectors.hub.checkpoint import trained_labels
from boxless.detection.detectors.hub.queries import Queries, backbone_maps, best_only
from boxless.vocabulary import Vocabulary


class SoftmaxDetr:
    """A query has one label, or the last logit's "no object"."""

    prompted: ClassVar[bool] = False

    def __init__(self, model: Any, name: str, vocabulary: Vocabulary) -> None:
        trained = trained_labels(model.config)
        self.model = model
        self.columns = torch.tensor(list(trained), device=model.device)
        self.labels: Sequence[str] = list(trained.values())

    def __call__(self, image: Mapping[str, Tensor]) -> Queries:
        with backbone_maps(self.model) as maps:
            output = self.model(**image)
        scores = self.scores(output.logits)
        return Queries(output.pred_boxes, scores, output.last_hidden_state, maps[0])

    def scores(self, logits: Tensor) -> Tensor:
        return best_only(logits.softmax(2)[..., self.columns])


class SigmoidDetr(SoftmaxDetr):
    """Labels are scored one by one, so a query may put several forward."""

    def scores(self, logits: Tensor) -> Tensor:
        return logits.sigmoid()[..., self.columns]


class Yolos(SoftmaxDetr):
    """One sequence of tokens: a class token, the patches row by row, then the queries."""

    def __call__(self, image: Mapping[str, Tensor]) -> Queries:
        pixels, config = image["pixel_values"], self.model.config
        output = self.model(pixel_values=pixels)
        tokens, queries = output.last_hidden_state, config.num_detection_tokens
        grid = [side // config.patch_size for side in pixels.shape[2:]]
        patches = tokens[:, 1:-queries].mT.unflatten(2, grid)
        scores = self.scores(output.logits)
        return Queries(output.pred_boxes, scores, tokens[:, -queries:], patches)
