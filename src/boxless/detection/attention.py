"""Attention a head at a time. In bfloat16 on a CPU, torch's fused kernel takes twice as long."""

from typing import Any

import torch
from torch import Tensor


def attention_by_head() -> str:
    """Its name for `set_attn_implementation`, of a model that uses no mask and no dropout."""
    from transformers import AttentionInterface

    AttentionInterface.register("boxless_by_head", _by_head)
    return "boxless_by_head"


def _by_head(
    _: Any, query: Tensor, key: Tensor, value: Tensor, *_mask: Any, scaling: float, **_options: Any
) -> tuple[Tensor, None]:
    """[B, heads, N, D] -> [B, N, heads, D]. One head's weights fit in the processor's cache."""
    heads = zip(*(each.unbind(1) for each in (query * scaling, key, value)), strict=True)
    return torch.stack([(q @ k.mT).softmax(-1) @ v for q, k, v in heads], 2), None
