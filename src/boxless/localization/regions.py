"""Features of windows, pooled exactly from a picture's one feature map."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from boxless.core.boxes import Floats, grown
from boxless.storage.image_arrays import Arrays, ImageArrays, write_kept_arrays
from boxless.storage.kept import Store

RING_GROWTH = 1.5  # a window's surroundings reach this many times its width and height


def mean_and_contrast(feature_map: Tensor, windows: Tensor) -> tuple[Tensor, Tensor]:
    """Return the means [N, C] of windows [N, 4] on a map [g, g, C], and each less its ring's.

    The mean alone is highest on an object's most telling part. The contrast is highest where
    the window holds all of the object (Cinbis, Verbeek and Schmid, 2014).
    """
    cells = F.normalize(feature_map, dim=-1)
    inside, outer = (pool(cells, grown(windows, by), 1)[:, 0] for by in (1, RING_GROWTH))
    ring = (outer * RING_GROWTH**2 - inside) / (RING_GROWTH**2 - 1)
    return inside, inside - ring


def write_regions(
    images: list[str], maps: ImageArrays, windows: ImageArrays, folder: Path, store: Store
) -> None:
    """Store only the contrast. Given the mean too, an SVM stays near the whole pictures."""

    def pooled(pending: list[str]) -> Iterator[Arrays]:
        for image in pending:
            _, contrast = mean_and_contrast(as_tensor(maps[image]), as_tensor(windows[image]))
            yield {"regions": contrast.numpy()}

    keys = {image: store.key(maps[image], windows[image]) for image in images}
    write_kept_arrays(keys, pooled, folder, store)


def as_tensor(stored: Floats, device: torch.device | None = None) -> Tensor:
    """Copy a stored array into a tensor of single precision."""
    return torch.from_numpy(np.array(stored)).to(device).float()


def pool(feature_map: Tensor, windows: Tensor, bins: int) -> Tensor:
    """Average a map [h, w, C] over a grid in each window [N, 4], which gives [N, bins², C].

    A cell counts by the area that it shares with a bin. The outermost cells extend past the edge.
    """
    height, width, _ = feature_map.shape
    rows = _shares(windows[:, 1], windows[:, 3], bins, height)
    columns = _shares(windows[:, 0], windows[:, 2], bins, width)
    weights = rows[:, :, None, :, None] * columns[:, None, :, None, :]
    return weights.reshape(len(windows), bins**2, height * width) @ feature_map.flatten(0, 1)


def _shares(start: Tensor, end: Tensor, bins: int, cells: int) -> Tensor:
    """Return the share [N, bins, cells] of each bin that lies in each cell, along one axis."""
    step = ((end - start) / bins).clamp(min=1e-6)[:, None]
    bin_starts = start[:, None] + step * torch.arange(bins, device=start.device)
    borders = torch.linspace(0, 1, cells + 1, device=start.device)
    borders[0], borders[-1] = -torch.inf, torch.inf
    return ((borders - bin_starts[..., None]) / step[..., None]).clamp(0, 1).diff(dim=-1)
