"""Detection and grounding compute in true float32, or in bfloat16 in the costly parts."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_map_only


@contextmanager
def without_tf32() -> Iterator[None]:
    """Keep cuDNN from TF32, its default, whose 10-bit mantissa would move boxes and scores."""
    convolutions = torch.backends.cudnn.conv  # type: ignore[attr-defined]
    before, convolutions.fp32_precision = convolutions.fp32_precision, "ieee"
    try:
        yield
    finally:
        convolutions.fp32_precision = before


def compute_in_bfloat16(module: nn.Module, device: torch.device) -> None:
    """From now on `module` multiplies in bfloat16, yet takes and gives float32.

    Lower only the layers that cost time: a box in bfloat16 would be off by whole pixels.
    """
    forward = module.forward

    def lowered(*args: Any, **kwargs: Any) -> Any:
        with torch.autocast(device.type, torch.bfloat16):
            outputs = forward(*args, **kwargs)
        return tree_map_only(Tensor, _widened, outputs)

    module.forward = lowered


def _widened(tensor: Tensor) -> Tensor:
    return tensor.float() if tensor.dtype == torch.bfloat16 else tensor


def has_quick_bfloat16(device: torch.device) -> bool:
    """Without instructions for it, bfloat16 is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))
