"""Where a prompt's [CLS] token looks, in the last encoder layer of a Grounding DINO.

The library's own forward pass does the work. Hooks share one picture among a batch of prompts,
and end the pass as soon as the attention exists. Two of its layers give way to faster equals,
unless `fast_layers` is off.
"""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from transformers import AutoModelForZeroShotObjectDetection, AutoProcessor

from boxless.core.boxes import Floats
from boxless.core.devices import fetch, send
from boxless.core.errors import BoxlessError
from boxless.core.precision import compute_in_bfloat16, without_tf32
from boxless.detection.preparing import Preparer
from boxless.detection.pretrained import load_pretrained, loading, read_config
from boxless.grounding.fast_layers import FoldedFusion, SummedSampling
from boxless.grounding.settings import GroundingDinoSettings

FAMILY = ("grounding-dino", "mm-grounding-dino")  # LLMDet's checkpoints are of the second type
PROMPTS_PER_PASS = 4  # the encoder's memory grows with each
# All that comes before the attention. Swin's last norm is never read.
NEEDED_WEIGHTS = r"model\.(backbone(?!.*swin\.layernorm)|encoder\.|input_|level_|text_)"
PICTURE_INPUTS = (
    "vision_features",
    "vision_attention_mask",
    "vision_position_embedding",
    "valid_ratios",
)


class _Finished(Exception):  # noqa: N818
    """This ends a forward pass whose remainder, the decoder above all, is not needed."""


class _Replay(nn.Module):
    """This stands in for the image backbone, with what that gave for the current picture."""

    features: Any = None

    def forward(self, *_: Tensor) -> Any:
        return self.features


class ClsAttention:
    def __init__(self, settings: GroundingDinoSettings, device: torch.device) -> None:
        processor, self._model = _load(settings.model)
        self._model.to(device).eval()
        self._device = device
        size = {"shortest_edge": settings.short_side, "longest_edge": settings.long_side}
        self._prepare = Preparer(processor.image_processor, device, size=size)
        self._tokenizer = processor.tokenizer
        self._backbone, self._replay = self._model.backbone.conv_encoder, _Replay()
        self._model.backbone.conv_encoder = self._replay
        for layer in self._model.encoder.layers if settings.fast_layers else ():
            layer.fusion_layer.attn = FoldedFusion(layer.fusion_layer.attn)
            layer.deformable_layer.self_attn.attn = SummedSampling()
        if settings.precision == "bfloat16":
            compute_in_bfloat16(self._backbone, device)
            for layer in self._model.encoder.layers:
                compute_in_bfloat16(layer.deformable_layer, device)
        self._model.encoder.register_forward_pre_hook(self._share_picture, with_kwargs=True)
        self._model.encoder.layers[-1].fusion_layer.register_forward_hook(self._keep_attention)
        self._grids: list[tuple[int, int]] = []
        self._attention: list[Tensor] = []

    def __call__(self, rgb: NDArray[np.uint8], prompts: Sequence[str]) -> list[list[Floats]]:
        """Return each prompt's attention over a picture [H, W, 3], averaged over the heads.

        That is a grid [h, w] for each of strides 8, 16, 32 and 64, which together sum to 1.
        """
        return self.batch([(rgb, prompts)])[0]

    @torch.inference_mode()
    @without_tf32()
    def batch(
        self, asked: Sequence[tuple[NDArray[np.uint8], Sequence[str]]]
    ) -> list[list[list[Floats]]]:
        """Attend to pictures of one size, each with its prompts. They share a backbone pass."""
        pictures = self._prepare([rgb for rgb, _ in asked])
        levels = self._backbone(pictures["pixel_values"], pictures["pixel_mask"])
        self._attention = []
        try:
            for index, (_, prompts) in enumerate(asked):
                own = slice(index, index + 1)
                self._replay.features = [(maps[own], mask[own]) for maps, mask in levels]
                self._attend({name: tensor[own] for name, tensor in pictures.items()}, prompts)
        finally:
            self._replay.features = None  # or a batch too large for memory would stay in it
        rows = map(self._as_grids, fetch(self._attention))
        return [list(islice(rows, len(prompts))) for _, prompts in asked]

    def _attend(self, picture: dict[str, Tensor], prompts: Sequence[str]) -> None:
        for start in range(0, len(prompts), PROMPTS_PER_PASS):
            batch = list(prompts[start : start + PROMPTS_PER_PASS])
            text = self._tokenizer(batch, padding=True, return_tensors="pt")
            with suppress(_Finished):
                self._model(**picture, **{k: send(v, self._device) for k, v in text.items()})

    def _as_grids(self, row: Tensor) -> list[Floats]:
        levels = row.split([height * width for height, width in self._grids])
        return [level.view(grid).numpy() for level, grid in zip(levels, self._grids, strict=True)]

    def _share_picture(self, _: nn.Module, args: Any, inputs: dict[str, Any]) -> tuple[Any, Any]:
        self._grids = inputs["spatial_shapes_list"]
        prompts = len(inputs["text_features"])
        shared = {name: inputs[name].repeat_interleave(prompts, dim=0) for name in PICTURE_INPUTS}
        return args, inputs | shared

    def _keep_attention(self, _: nn.Module, args: Any, outputs: Any) -> None:
        _, (text, weights) = outputs  # from text to picture: [prompts × heads, tokens, positions]
        self._attention.extend(weights[:, 0].unflatten(0, (len(text), -1)).mean(dim=1))
        raise _Finished


def _load(name: str) -> tuple[Any, Any]:
    """Load the processor, and the model without its detection heads."""
    config = read_config("grounding model", name, FAMILY)
    with loading("grounding model", name) as revision:
        processor = AutoProcessor.from_pretrained(name, revision=revision)
    auto = AutoModelForZeroShotObjectDetection
    detector = load_pretrained(auto, "grounding model", name, NEEDED_WEIGHTS, config=config)
    # The library would make every word [UNK], and carry on.
    if processor.tokenizer.convert_tokens_to_ids(".") not in detector.model.special_tokens:
        raise BoxlessError(
            f"The grounding model '{name}' lacks BERT's vocabulary. Its folder needs the "
            "tokenizer.json or vocab.txt that comes with the weights."
        )
    return processor, detector.model
