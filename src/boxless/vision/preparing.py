"""An image processor of transformers, with its arithmetic moved to the network's device."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from boxless.core.devices import send


class Preparer:
    """Bytes are resized on the host, as a GPU would round them otherwise, and travel as bytes."""

    def __init__(self, processor: Any, device: torch.device, **options: Any) -> None:
        self.processor, self.device = processor, device
        self.options = options | {"disable_grouping": False}  # or each would travel alone
        normalize = processor.rescale_and_normalize
        # From this step on, padding and masks included, the library follows the pixels' device.
        processor.rescale_and_normalize = lambda images, *arguments, **named: normalize(
            send(images, device), *arguments, **named
        )

    def __call__(self, rgbs: Sequence[NDArray[np.uint8]]) -> dict[str, Tensor]:
        """Of pictures [H, W, 3] of one size: `pixel_values` [B, 3, H', W'], and any mask."""
        planes = [torch.from_numpy(rgb.transpose(2, 0, 1).copy()) for rgb in rgbs]
        inputs = self.processor(
            planes, input_data_format="channels_first", return_tensors="pt", **self.options
        )
        return {name: send(tensor, self.device) for name, tensor in inputs.items()}
