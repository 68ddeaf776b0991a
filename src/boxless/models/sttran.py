"""STTran's temporal stage: attention within windows of two consecutive frames."""

import torch
from torch import nn

from boxless.devices import send
from boxless.models.batch import PairBatch
from boxless.models.gated_attention import Gate, LayerStack, Positions, Streams
from boxless.models.sequences import Sequences
from boxless.settings.learning import ModelSettings


class WindowStage(nn.Module):
    needs_several_frames = True

    def __init__(self, settings: ModelSettings, layers: LayerStack) -> None:
        super().__init__()
        self.layers = layers
        self.positions = nn.Parameter(torch.rand(2, settings.width))
        self.norm = nn.LayerNorm(settings.width)

    def forward(self, pairs: Streams, batch: PairBatch) -> tuple[Streams, Gate | None]:
        """A frame is read from the window in which it is second; a clip's first has only one."""
        has_previous = batch.frame > batch.frame[torch.searchsorted(batch.clip, batch.clip)]
        clip_end = torch.searchsorted(batch.clip, batch.clip, right=True) - 1
        has_next = batch.frame < batch.frame[clip_end]
        earlier, later = has_next.nonzero()[:, 0], has_previous.nonzero()[:, 0]
        if not len(later):
            return pairs, None

        # A window is named by its first frame.
        windows, order = torch.cat([batch.frame[earlier], batch.frame[later] - 1]).sort(stable=True)
        members, second = torch.cat([earlier, later])[order], order >= len(earlier)
        read = send((second | ~has_previous[members]).nonzero()[:, 0], batch.device)

        sequences = Sequences(members, windows, batch.device)
        positions = Positions(self.positions, send(second.long(), batch.device))
        (relation, affinity), gate = self.layers(pairs, sequences, positions, sequences.pairs, read)
        return pairs.replaced(sequences.pairs[read], Streams(self.norm(relation), affinity)), gate
