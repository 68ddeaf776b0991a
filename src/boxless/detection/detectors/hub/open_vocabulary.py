"""Detectors that are asked for the dataset's classes by name."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor

from boxless.detection.detectors.hub.prompts import Prompt, class_prompts
from boxless.detection.detectors.hub.queries import Queries, backbone_maps, best_only
from boxless.vocabulary import Vocabulary


class Owl:
    """OWL-ViT and OWLv2: every patch is a query, scored against each phrase apart."""

    prompted: ClassVar[bool] = True

    def __init__(self, model: Any, name: str, vocabulary: Vocabulary) -> None:
        self.model = model
        self.labels: Sequence[str] = vocabulary.classes
        (prompt,) = class_prompts(model.config, name, self.labels)
        self.prompt = prompt.to(model.device)
        # The phrases are the same for every picture, so they are embedded once.
        with torch.inference_mode():
            towers = getattr(model, model.config.model_type)
            self.phrases = towers.get_text_features(**self.prompt.inputs).pooler_output[None]

    def __call__(self, image: Mapping[str, Tensor]) -> Queries:
        grid = self.model.image_embedder(pixel_values=image["pixel_values"])[0]  # [B, h, w, C]
        patches = grid.flatten(1, 2)
        phrases = self.phrases.expand(len(grid), -1, -1)
        logits, states = self.model.class_predictor(patches, phrases)
        boxes = self.model.box_predictor(patches, grid)
        scores = _class_scores(logits, self.prompt, len(self.labels))
        return Queries(boxes, scores, states, grid.permute(0, 3, 1, 2))


class GroundingDino:
    """Queries are scored against each token of one long prompt. A longer list takes several."""

    prompted: ClassVar[bool] = True

    def __init__(self, model: Any, name: str, vocabulary: Vocabulary) -> None:
        self.model = model
        self.labels: Sequence[str] = vocabulary.classes
        prompts = class_prompts(model.config, name, self.labels)
        self.prompts = [prompt.to(model.device) for prompt in prompts]

    def __call__(self, image: Mapping[str, Tensor]) -> Queries:
        with backbone_maps(self.model) as maps:
            answers = [self._ask(image, prompt) for prompt in self.prompts]
        boxes, scores, states = (torch.cat(parts, 1) for parts in zip(*answers, strict=True))
        return Queries(boxes, scores, states, maps[0])

    def _ask(self, image: Mapping[str, Tensor], prompt: Prompt) -> tuple[Tensor, Tensor, Tensor]:
        count = len(image["pixel_values"])
        output = self.model(
            **image, **{key: t.repeat(count, 1) for key, t in prompt.inputs.items()}
        )
        scores = _class_scores(output.logits, prompt, len(self.labels))
        return output.pred_boxes, scores, output.last_hidden_state


def _class_scores(logits: Tensor, prompt: Prompt, classes: int) -> Tensor:
    """Scores [B, Q, classes] from logits [B, Q, T]: a query takes the class of its best column."""
    scores = logits[..., prompt.columns].sigmoid()
    by_class = scores.new_zeros(*scores.shape[:2], classes)
    return best_only(by_class.scatter_reduce(2, prompt.owners.expand_as(scores), scores, "amax"))
