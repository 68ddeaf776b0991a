"""The one attention layer of both backbones, with pair affinity modulation (PAM)."""

from typing import NamedTuple, Self

import torch
from torch import Tensor, nn

from boxless.models.sequences import Sequences
from boxless.settings.learning import ModelSettings


class Streams(NamedTuple):
    """The two embeddings of each pair, or of each token."""

    relation: Tensor  # R [N, width]
    affinity: Tensor | None  # P [N, affinity_width]; None without PALS

    def at(self, rows: Tensor) -> Self:
        return self._make(None if part is None else part.index_select(0, rows) for part in self)

    def replaced(self, rows: Tensor, new: Self) -> Self:
        return self._make(
            None if old is None or part is None else old.index_copy(0, rows, part)
            for old, part in zip(self, new, strict=True)
        )


class Gate(NamedTuple):
    """A layer's G = PPᵀ, for the ranking loss."""

    logits: Tensor  # [S, L, L]
    sequences: Sequences


class GatedAttentionLayer(nn.Module):
    """A post-norm encoder layer. With `pam`, σ(G) scales its attention logits."""

    def __init__(self, settings: ModelSettings, *, pals: bool, pam: bool) -> None:
        super().__init__()
        width, narrow = settings.width, settings.affinity_width
        self.heads, self.pam = settings.heads, pam
        self.query_key = nn.Linear(width, 2 * width)
        self.value = nn.Linear(width, width)
        self.output = nn.Linear(width, width)
        self.dropout = nn.Dropout(settings.dropout)
        self.attention_norm = nn.LayerNorm(width)
        self.feedforward = nn.Sequential(
            nn.Linear(width, settings.feedforward_width),
            nn.ReLU(),
            nn.Dropout(settings.dropout),
            nn.Linear(settings.feedforward_width, width),
        )
        self.feedforward_norm = nn.LayerNorm(width)
        if pals:
            self.affinity_update = nn.Sequential(
                nn.Linear(width, narrow),
                nn.ReLU(),
                nn.Dropout(settings.dropout),
                nn.LayerNorm(narrow),
                nn.Linear(narrow, narrow),
            )

    def forward(
        self, tokens: Streams, sequences: Sequences, positions: Tensor | None = None
    ) -> tuple[Streams, Gate | None]:
        """`positions` [T, width] are added to queries and keys only."""
        relation, affinity = tokens
        placed = relation if positions is None else relation + positions
        query, key, value = (
            sequences.pad(part).unflatten(-1, (self.heads, -1)).transpose(1, 2)  # [S, heads, L, d]
            for part in (*self.query_key(placed).chunk(2, dim=-1), self.value(relation))
        )
        logits = (query * query.shape[-1] ** -0.5) @ key.mT
        gate = None
        if self.pam and affinity is not None:
            padded = sequences.pad(affinity)
            gate = Gate(padded @ padded.mT, sequences)
            logits = logits * gate.logits.sigmoid()[:, None]
        weights = logits.masked_fill(~sequences.present[:, None, None], -torch.inf).softmax(-1)
        attended = sequences.pack((self.dropout(weights) @ value).transpose(1, 2).flatten(2))

        mixed = self.attention_norm(relation + self.dropout(self.output(attended)))
        if affinity is not None:
            affinity = affinity + self.affinity_update(mixed)
        relation = self.feedforward_norm(mixed + self.dropout(self.feedforward(mixed)))
        return Streams(relation, affinity), gate


class LayerStack(nn.ModuleList):
    def __init__(self, depth: int, settings: ModelSettings, *, pals: bool, pam: bool) -> None:
        super().__init__(GatedAttentionLayer(settings, pals=pals, pam=pam) for _ in range(depth))

    def forward(
        self, tokens: Streams, sequences: Sequences, positions: Tensor | None = None
    ) -> tuple[Streams, Gate | None]:
        """The tokens after every layer, and the last layer's gate."""
        gate = None
        for layer in self:
            tokens, gate = layer(tokens, sequences, positions)
        return tokens, gate
