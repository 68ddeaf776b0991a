"""A seeded stand-in for a photograph."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image


def texture(width: int, height: int) -> NDArray[np.uint8]:
    """RGB [height, width, 3] with detail at every scale, the coarser the stronger."""
    random, levels = np.random.default_rng(0), np.full((height, width, 3), 128.0)
    for cell in (2, 4, 8, 16, 32, 64):
        noise = random.integers(0, 256, (height // cell, width // cell, 3), dtype=np.uint8)
        levels += (np.array(Image.fromarray(noise).resize((width, height))) - 128.0) * cell / 128
    return levels.clip(0, 255).astype(np.uint8)
