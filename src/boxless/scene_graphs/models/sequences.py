"""Tokens grouped into sequences. They stay packed, and are padded for attention alone."""

from collections.abc import Iterable

import torch
from torch import Tensor

from boxless.core.devices import send

# Sequences are padded together while that wastes fewer cells of attention than this. Below it,
# one more call costs more than the waste.
SPARE_CELLS = {"cpu": 4_000, "other": 4_000_000}
LONG_SEQUENCE = 512  # tokens; two frames of Action Genome have about 200 at most


class Sequences:
    """Each run of equal values in `keys` [T], which are on the host, is one sequence."""

    def __init__(
        self, pairs: Tensor, keys: Tensor, device: torch.device, long_from: int | None = None
    ) -> None:
        self.long_from = long_from or LONG_SEQUENCE  # tokens from which attention works in parts
        lengths = keys.unique_consecutive(return_counts=True)[1]
        starts = lengths.cumsum(0) - lengths
        slots, present = [], []
        for members in _buckets(lengths, SPARE_CELLS.get(device.type, SPARE_CELLS["other"])):
            steps = torch.arange(int(lengths[members[0]]))
            present.append(steps < lengths[members, None])
            slots.append((starts[members, None] + steps).where(present[-1], 0))
        real = torch.cat([flags.flatten() for flags in present]).nonzero()[:, 0]
        tokens = torch.cat([bucket.flatten() for bucket in slots])

        self.pairs = send(pairs, device)  # [T]: the batch's pair that each token stands for
        self.present = [send(flags, device) for flags in present]  # [S, L] for each bucket
        self._tokens = send(tokens, device)
        self._slots = send(real[tokens[real].argsort()], device)

    def pad(self, tokens: Tensor) -> list[Tensor]:
        """Tokens [T, ...] become [S, L, ...] for each bucket. Only `present` slots count."""
        parts = tokens.index_select(0, self._tokens).split([p.numel() for p in self.present])
        return [part.unflatten(0, p.shape) for part, p in zip(parts, self.present, strict=True)]

    def pack(self, buckets: Iterable[Tensor]) -> Tensor:
        """This undoes `pad`."""
        return torch.cat([bucket.flatten(0, 1) for bucket in buckets]).index_select(0, self._slots)


def _buckets(lengths: Tensor, spare_cells: int) -> list[list[int]]:
    """Group the sequences by similar length, with the longest of each group first."""
    buckets: list[list[int]] = []
    longest = waste = 0
    for index, length in sorted(enumerate(lengths.tolist()), key=lambda entry: -entry[1]):
        waste += longest**2 - length**2
        if not buckets or waste > spare_cells:
            buckets.append([])
            longest, waste = length, 0
        buckets[-1].append(index)
    return buckets
