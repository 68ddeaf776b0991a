"""What the forward passes of all families of detectors come down to."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from torch import Tensor


@dataclass(frozen=True)
class Queries:
    """A model offers Q boxes for each of B pictures. The canvas is its input, with any padding."""

    boxes_cxcywh: Tensor  # [B, Q, 4] in fractions of the canvas
    scores: Tensor  # [B, Q, labels]; 0 for a label that the query does not put forward
    states: Tensor  # [B, Q, D] what the model's heads read
    feature_map: Tensor  # [B, C, h, w] over the canvas


def best_only(scores: Tensor) -> Tensor:
    """Set all scores [B, Q, labels] to 0, but for each query's highest."""
    best, label = scores.max(2, keepdim=True)
    return scores.new_zeros(scores.shape).scatter(2, label, best)


def image_backbone(model: Any) -> Any:
    """Find the module that turns pixels into features. It lists its maps from fine to coarse."""
    kinds = ("ConvEncoder", "VisionTransformer", "YolosModel")
    return next(module for module in model.modules() if type(module).__name__.endswith(kinds))


@contextmanager
def backbone_maps(model: Any) -> Iterator[list[Tensor]]:
    """Collect the backbone's coarsest map [B, C, h, w] from each forward pass in the block."""
    maps: list[Tensor] = []
    with image_backbone(model).register_forward_hook(
        lambda _, __, out: maps.append(_maps_in(out)[-1])
    ):
        yield maps


def _maps_in(output: Any) -> list[Tensor]:
    """List the maps [B, C, h, w] of a nested output, without their masks [B, h, w]."""
    if isinstance(output, Tensor):
        return [output] if output.ndim == 4 else []
    return [found for part in output for found in _maps_in(part)]
