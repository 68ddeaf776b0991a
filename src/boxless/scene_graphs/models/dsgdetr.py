"""DSG-DETR's temporal stage: attention among a clip's pairs that share an object class."""

import torch
from torch import Tensor, nn

from boxless.core.devices import send
from boxless.scene_graphs.models.batch import PairBatch
from boxless.scene_graphs.models.dropout import Dropout
from boxless.scene_graphs.models.gated_attention import Gate, LayerStack, PairEmbeddings
from boxless.scene_graphs.models.sequences import Sequences
from boxless.scene_graphs.settings import ModelSettings

LONG_CLASS_SEQUENCE = 2048  # tokens: over 20 of one class in each frame of Action Genome's clips


class ClassSequenceStage(nn.Module):
    needs_several_frames = False

    def __init__(self, settings: ModelSettings, layers: LayerStack) -> None:
        super().__init__()
        self.layers = layers
        self.dropout = Dropout(settings.dropout)

    def forward(
        self, pairs: PairEmbeddings, batch: PairBatch
    ) -> tuple[PairEmbeddings, Gate | None]:
        classes = batch.classes[:, 1]
        keys, order = (batch.clip * (classes.max() + 1) + classes).sort(stable=True)
        sequences = Sequences(order, keys, batch.device, LONG_CLASS_SEQUENCE)
        relation, affinity = pairs.at(sequences.pairs)
        ranks = send(frame_ranks(keys, batch.frame[order]), batch.device)
        code = sinusoids(ranks, relation.shape[1])
        tokens, gate = self.layers(
            PairEmbeddings(self.dropout(relation + code), affinity), sequences
        )
        return pairs.replaced(sequences.pairs, tokens), gate


def frame_ranks(keys: Tensor, frames: Tensor) -> Tensor:
    """Number each token's frame [T] from 0 among the frames of its sequence. `keys` rise."""
    changes = (frames.diff(prepend=frames[:1]) != 0).cumsum(0)
    return changes - changes[torch.searchsorted(keys, keys)]


def sinusoids(ranks: Tensor, width: int) -> Tensor:
    """The transformer's position code [T, width] has sines and cosines in turn."""
    rates = 10_000 ** -(torch.arange(0, width, 2, device=ranks.device) / width)
    angles = ranks[:, None] * rates
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)[:, :width]
