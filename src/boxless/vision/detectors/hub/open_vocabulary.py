"""Detectors that are asked for the dataset's classes by name."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor

from boxless.data.vocabulary import Vocabulary
from boxless.vision.detectors.hub.prompts import (
    Prompt,
    class_phrases,
    joined_prompts,
    separate_prompts,
)
from boxless.vision.detectors.hub.queries import Queries, backbone_maps, best_only
from boxless.vision.pretrained import load_tokenizer


class Owl:
    """OWL-ViT and OWLv2: every patch is a query, scored against each phrase apart."""

    prompted: ClassVar[bool] = True

    def __init__(self, model: Any, name: str, vocabulary: Vocabulary) -> None:
        self.model = model
        self.labels: Sequence[str] = vocabulary.classes
        limit = model.config.text_config.max_position_embeddings
        prompt = separate_prompts(
            class_phrases(self.labels), load_tokenizer("detector", name), limit
        )
        self.owners = prompt.owners.to(model.device)
        tokens = {key: value.to(model.device) for key, value in prompt.inputs.items()}
        # The phrases are the same for every picture, so they are embedded once.
        with torch.inference_mode():
            towers = getattr(model, model.config.model_type)
            self.phrases = towers.get_text_features(**tokens).pooler_output[None]

    def __call__(self, image: Mapping[str, Tensor]) -> Queries:
        grid = self.model.image_embedder(pixel_values=image["pixel_values"])[0]  # [1, h, w, C]
        patches = grid.flatten(1, 2)
        logits, states = self.model.class_predictor(patches, self.phrases)
        boxes = self.model.box_predictor(patches, grid)
        scores = _class_scores(logits[0], self.owners, len(self.labels))
        return Queries(boxes[0], scores, states[0], grid[0].permute(2, 0, 1))


class GroundingDino:
    """Queries are scored against each token of one long prompt. A longer list takes several."""

    prompted: ClassVar[bool] = True

    def __init__(self, model: Any, name: str, vocabulary: Vocabulary) -> None:
        self.model = model
        self.labels: Sequence[str] = vocabulary.classes
        phrases, tokenizer = class_phrases(self.labels), load_tokenizer("detector", name)
        self.prompts = joined_prompts(phrases, tokenizer, model.config.max_text_len)

    def __call__(self, image: Mapping[str, Tensor]) -> Queries:
        with backbone_maps(self.model) as maps:
            answers = [self._ask(image, prompt) for prompt in self.prompts]
        boxes, scores, states = (torch.cat(parts) for parts in zip(*answers, strict=True))
        return Queries(boxes, scores, states, maps[0])

    def _ask(self, image: Mapping[str, Tensor], prompt: Prompt) -> tuple[Tensor, Tensor, Tensor]:
        device = self.model.device
        output = self.model(**image, **{key: t.to(device) for key, t in prompt.inputs.items()})
        logits = output.logits[0, :, : len(prompt.owners)]
        scores = _class_scores(logits, prompt.owners.to(device), len(self.labels))
        return output.pred_boxes[0], scores, output.last_hidden_state[0]


def _class_scores(logits: Tensor, owners: Tensor, classes: int) -> Tensor:
    """Scores [Q, classes] from logits [Q, T]: a query takes the class of its best column."""
    owned = owners >= 0
    scores = logits[:, owned].sigmoid()
    by_class = scores.new_zeros(len(scores), classes)
    return best_only(by_class.scatter_reduce(1, owners[owned].expand_as(scores), scores, "amax"))
