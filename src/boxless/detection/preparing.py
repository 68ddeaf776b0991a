"""An image processor of transformers, with its arithmetic moved to the network's device."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from boxless.core.devices import send


class Preparer:
    """Bytes are resized on the host, as a GPU would round them otherwise, and travel as bytes."""

    def __init__(self, processor: Any, device: torch.device, **options: Any) -> None:
        self.processor, self._send = processor, partial(send, device=device)
        self.options = options | {"disable_grouping": False}  # or each would travel alone
        processor.resize = _after(_interleaved, processor.resize)
        # From either step on, padding and masks included, the library follows the pixels' device.
        processor.rescale = _after(self._send, processor.rescale)
        processor.rescale_and_normalize = _after(self._send, processor.rescale_and_normalize)

    def __call__(self, rgbs: Sequence[NDArray[np.uint8]]) -> dict[str, Tensor]:
        """Turn pictures [H, W, 3] of one size into `pixel_values` [B, 3, H', W'] and any mask."""
        planes = [torch.from_numpy(np.stack(cv2.split(rgb))) for rgb in rgbs]
        inputs = self.processor(
            planes, input_data_format="channels_first", return_tensors="pt", **self.options
        )
        return {name: self._send(tensor) for name, tensor in inputs.items()}


def _after(first: Callable[[Tensor], Tensor], step: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return lambda image, *arguments, **named: step(first(image), *arguments, **named)


def _interleaved(images: Tensor) -> Tensor:
    """Interleave the channels of [B, 3, H, W] in memory, where torch resizes bytes faster."""
    if images.dtype != torch.uint8:
        return images
    pictures = np.empty((len(images), *images.shape[2:], 3), np.uint8)
    for planes, picture in zip(images.numpy(), pictures, strict=True):
        cv2.merge(list(planes), picture)  # torch's own copy takes half as long as the resizing
    return torch.from_numpy(pictures).permute(0, 3, 1, 2)
