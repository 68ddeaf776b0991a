"""Tokens grouped into sequences. They stay packed, and are padded for attention alone."""

import torch
from torch import Tensor


class Sequences:
    def __init__(self, pairs: Tensor, keys: Tensor) -> None:
        """Token t stands for the batch's pair `pairs[t]`. A run of equal `keys` is a sequence."""
        self.pairs = pairs
        lengths = keys.unique_consecutive(return_counts=True)[1]
        self.present = torch.arange(int(lengths.max()), device=keys.device) < lengths[:, None]
        self._slots = self.present.flatten().nonzero()[:, 0]

    def pad(self, tokens: Tensor) -> Tensor:
        """[T, ...] -> [S, L, ...], with zeros after each sequence's end."""
        padded = tokens.new_zeros(self.present.numel(), *tokens.shape[1:])
        return padded.index_copy(0, self._slots, tokens).unflatten(0, self.present.shape)

    def pack(self, padded: Tensor) -> Tensor:
        """[S, L, ...] -> [T, ...]."""
        return padded.flatten(0, 1).index_select(0, self._slots)
