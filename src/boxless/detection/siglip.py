"""SigLIP gives pictures and sentences unit vectors, whose cosine says how well they fit."""

from collections.abc import Callable, Iterable, Iterator
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F
from transformers import AutoImageProcessor, SiglipTextModel, SiglipVisionModel

from boxless.core.boxes import square_round
from boxless.core.precision import without_tf32
from boxless.detection.pretrained import load_pretrained, load_tokenizer, loading, read_config

ROLE = "model of words"


def sentence_vectors(model: str, sentences: Iterable[str]) -> Iterator[Tensor]:
    """Yield the unit vector [D] of each sentence. Each is read alone, so none affects another."""
    length = read_config(ROLE, model, ["siglip"]).text_config.max_position_embeddings
    encoder, tokenizer = load_pretrained(SiglipTextModel, ROLE, model), load_tokenizer(ROLE, model)
    for sentence in sentences:
        # It was trained on texts padded to its full length, and reads the last position.
        tokens = tokenizer(
            sentence, padding="max_length", truncation=True, max_length=length, return_tensors="pt"
        )
        with torch.no_grad():
            vector = encoder(tokens["input_ids"]).pooler_output
        yield F.normalize(vector)[0]


class Viewer:
    """A viewer stands in for a backbone. It takes one pass over the square round each box."""

    def __init__(self, model: str) -> None:
        read_config(ROLE, model, ["siglip"])
        self._encoder = load_pretrained(SiglipVisionModel, ROLE, model)
        with loading(ROLE, model) as revision:
            self._prepare = AutoImageProcessor.from_pretrained(model, revision=revision)

    def to(self, device: torch.device) -> Self:
        self._encoder.to(device)
        return self

    def pooling(self, rgb: NDArray[np.uint8], _: int) -> Callable[[Tensor, int], Tensor]:
        """Make a `Pool` for a picture [H, W, 3], which gives unit vectors [P, D, 1, 1]."""
        return lambda boxes_xyxy, _: self.views(rgb, boxes_xyxy)[..., None, None]

    @torch.no_grad()
    @without_tf32()
    def views(self, rgb: NDArray[np.uint8], boxes_xyxy: Tensor) -> Tensor:
        """Give the unit vectors [P, D] of the squares round boxes [P, 4], on the CPU."""
        vectors = [torch.empty(0, self._encoder.config.hidden_size)]
        for box in boxes_xyxy.numpy():
            left, top, right, bottom = square_round(box, rgb)
            crop = rgb[top:bottom, left:right].copy()
            pixels = self._prepare(crop, input_data_format="channels_last", return_tensors="pt")
            vectors.append(self._encoder(**pixels.to(self._encoder.device)).pooler_output.cpu())
        return F.normalize(torch.cat(vectors))
