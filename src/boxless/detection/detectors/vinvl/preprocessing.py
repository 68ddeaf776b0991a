"""From a picture to the network's input."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from boxless.core.devices import send
from boxless.detection.detectors.vinvl.architecture import Architecture


def resized_size(width: int, height: int, architecture: Architecture) -> tuple[int, int]:
    """Return the input's (width, height). The long side follows from the rounded short side."""
    short, long = sorted((width, height))
    target = architecture.min_size
    if long / short * target > architecture.max_size:
        target = max(1, round(architecture.max_size * short / long))
    stretched = target * long // short
    return (target, stretched) if width < height else (stretched, target)


def resize(rgb: NDArray[np.uint8], architecture: Architecture) -> NDArray[np.uint8]:
    """Resize [H, W, 3]. Only Pillow's 8-bit filter reproduces the published features."""
    image = Image.fromarray(rgb)
    size = resized_size(image.width, image.height, architecture)
    return np.array(image.resize(size, Image.Resampling.BILINEAR))


def network_input(
    rgbs: Sequence[NDArray[np.uint8]], architecture: Architecture, device: torch.device
) -> Tensor:
    """Turn pictures [H, W, 3] into [B, 3, H', W']: BGR, on the 0-255 scale, less the mean."""
    resized = torch.from_numpy(np.stack([resize(rgb, architecture) for rgb in rgbs]))
    mean = send(torch.tensor(architecture.pixel_mean_bgr), device)
    return (send(resized, device).flip(-1) - mean).permute(0, 3, 1, 2).contiguous()
