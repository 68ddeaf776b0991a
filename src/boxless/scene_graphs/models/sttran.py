"""STTran's temporal stage: attention within windows of two consecutive frames."""

from dataclasses import replace

import torch
from torch import nn

from boxless.core.devices import send
from boxless.scene_graphs.models.batch import PairBatch
from boxless.scene_graphs.models.gated_attention import Gate, LayerStack, PairEmbeddings, Positions
from boxless.scene_graphs.models.sequences import Sequences
from boxless.scene_graphs.settings import ModelSettings


class WindowStage(nn.Module):
    needs_several_frames = True

    def __init__(self, settings: ModelSettings, layers: LayerStack) -> None:
        super().__init__()
        self.layers = layers
        self.positions = nn.Parameter(torch.rand(2, settings.width))
        self.norm: nn.Module = nn.Identity()  # only format 1 has one

    def forward(
        self, pairs: PairEmbeddings, batch: PairBatch
    ) -> tuple[PairEmbeddings, Gate | None]:
        """A frame is read from the window in which it is second; a clip's first has only one.

        A frame without pairs keeps its place, so its neighbours each have a window to themselves.
        """
        clip_end = torch.searchsorted(batch.clip, batch.clip, right=True) - 1
        has_previous, has_next = batch.position > 0, batch.position < batch.position[clip_end]
        earlier, later = has_next.nonzero()[:, 0], has_previous.nonzero()[:, 0]
        if not len(later):
            return pairs, None

        # A window is named by its clip and its first frame.
        names = batch.clip * (batch.position.max() + 1) + batch.position
        windows, order = torch.cat([names[earlier], names[later] - 1]).sort(stable=True)
        members, second = torch.cat([earlier, later])[order], order >= len(earlier)
        read = send((second | ~has_previous[members]).nonzero()[:, 0], batch.device)

        sequences = Sequences(members, windows, batch.device)
        positions = Positions(self.positions, send(second.long(), batch.device))
        tokens, gate = self.layers(pairs, sequences, positions, sequences.pairs, read)
        tokens = tokens._replace(relation=self.norm(tokens.relation))
        return pairs.replaced(sequences.pairs[read], tokens), gate


class Format1WindowStage(WindowStage):
    """The models of format 1 were trained with a last norm, and with no gaps in a clip."""

    def __init__(self, settings: ModelSettings, layers: LayerStack) -> None:
        super().__init__(settings, layers)
        self.norm = nn.LayerNorm(settings.width)

    def forward(
        self, pairs: PairEmbeddings, batch: PairBatch
    ) -> tuple[PairEmbeddings, Gate | None]:
        first_frames = batch.frame[torch.searchsorted(batch.clip, batch.clip)]
        return super().forward(pairs, replace(batch, position=batch.frame - first_frames))
