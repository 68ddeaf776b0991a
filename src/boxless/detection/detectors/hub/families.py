"""The supported families of models, by the `model_type` of their config.json.

Each is called with the image processor's output for pictures of one size. A family that is
`prompted` is asked for the dataset's classes by name, and the others have a fixed list of labels.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import torch
from torch import Tensor

from boxless.detection.detectors.hub.prompts import Prompt, class_prompts
from boxless.detection.detectors.hub.queries import Queries, backbone_maps, best_only
from boxless.vocabulary import Vocabulary

# COCO numbers 91 categories and annotates 80. Some checkpoints name the rest all the same.
UNANNOTATED_COCO_IDS = {0, 12, 26, 29, 30, 45, 66, 68, 69, 71, 83}


def trained_labels(config: Any) -> dict[int, str]:
    """Return the labels that the model can give, by their column in its logits."""
    names = dict(sorted(config.id2label.items()))
    numbered_as_coco = (names.get(1), names.get(90)) == ("person", "toothbrush")
    untrained = UNANNOTATED_COCO_IDS if numbered_as_coco else set()
    return {i: name for i, name in names.items() if i not in untrained and name != "N/A"}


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
    """Its tokens are a class token, the patches row by row, then the queries."""

    def __call__(self, image: Mapping[str, Tensor]) -> Queries:
        pixels, config = image["pixel_values"], self.model.config
        output = self.model(pixel_values=pixels)
        tokens, queries = output.last_hidden_state, config.num_detection_tokens
        grid = [side // config.patch_size for side in pixels.shape[2:]]
        patches = tokens[:, 1:-queries].mT.unflatten(2, grid)
        scores = self.scores(output.logits)
        return Queries(output.pred_boxes, scores, tokens[:, -queries:], patches)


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
        queries = self.every_class(image)
        return replace(queries, scores=best_only(queries.scores))

    def every_class(self, image: Mapping[str, Tensor]) -> Queries:
        """Each query keeps its score for every class, and not only for its best."""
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
        scores = best_only(_class_scores(output.logits, prompt, len(self.labels)))
        return output.pred_boxes, scores, output.last_hidden_state


def _class_scores(logits: Tensor, prompt: Prompt, classes: int) -> Tensor:
    """Turn logits [B, Q, T] into scores [B, Q, classes], each of its best phrase."""
    scores = logits[..., prompt.columns].sigmoid()
    by_class = scores.new_zeros(*scores.shape[:2], classes)
    return by_class.scatter_reduce(2, prompt.owners.expand_as(scores), scores, "amax")


FAMILIES: dict[str, type[SoftmaxDetr | Owl | GroundingDino]] = {
    "detr": SoftmaxDetr,
    "table-transformer": SoftmaxDetr,
    "yolos": Yolos,
    "conditional_detr": SigmoidDetr,
    "dab-detr": SigmoidDetr,
    "deformable_detr": SigmoidDetr,
    "rt_detr": SigmoidDetr,
    "rt_detr_v2": SigmoidDetr,
    "d_fine": SigmoidDetr,
    "deimv2": SigmoidDetr,
    "lw_detr": SigmoidDetr,
    "rf_detr": SigmoidDetr,
    "owlvit": Owl,
    "owlv2": Owl,
    "grounding-dino": GroundingDino,
    "mm-grounding-dino": GroundingDino,
}
