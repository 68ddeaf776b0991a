"""The one attention layer of both relation models, with pair affinity modulation (PAM)."""

from copy import deepcopy
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint

from boxless.scene_graphs.models.dropout import Dropout
from boxless.scene_graphs.models.sequences import Sequences
from boxless.scene_graphs.settings import ModelSettings

QUERIES_AT_ONCE = 128  # of a long sequence, whose weights would outgrow all the rest


class PairEmbeddings(NamedTuple):
    """Each pair, or each token, has these two embeddings."""

    relation: Tensor  # R [N, width]
    affinity: Tensor | None  # P [N, affinity_width]; None without PALS

    def at(self, rows: Tensor | None) -> "PairEmbeddings":
        affinity = None if self.affinity is None else _take(self.affinity, rows)
        return PairEmbeddings(_take(self.relation, rows), affinity)

    def replaced(self, rows: Tensor, new: "PairEmbeddings") -> "PairEmbeddings":
        relation = _put(self.relation, rows, new.relation)
        if self.affinity is None or new.affinity is None:
            return PairEmbeddings(relation, None)
        return PairEmbeddings(relation, _put(self.affinity, rows, new.affinity))


class Positions(NamedTuple):
    """Positions are added to queries and keys only."""

    table: Tensor  # [K, width]
    rows: Tensor  # [T]


class Gate(NamedTuple):
    """A gate holds a layer's G = PPᵀ, for the ranking loss."""

    logits: list[Tensor]  # [S, L, L] for each bucket of `sequences`
    sequences: Sequences


class GatedAttentionLayer(nn.Module):
    """This is a post-norm encoder layer. With `pam`, σ(G) scales its attention logits."""

    def __init__(self, settings: ModelSettings, *, pals: bool, pam: bool) -> None:
        super().__init__()
        width, narrow = settings.width, settings.affinity_width
        self.heads, self.pam = settings.heads, pam
        self.query_key = nn.Linear(width, 2 * width)
        self.value = nn.Linear(width, width)
        self.output = nn.Linear(width, width)
        self.dropout = Dropout(settings.dropout)
        self.attention_norm = nn.LayerNorm(width)
        self.feedforward = nn.Sequential(
            nn.Linear(width, settings.feedforward_width),
            nn.ReLU(inplace=True),
            Dropout(settings.dropout),
            nn.Linear(settings.feedforward_width, width),
        )
        self.feedforward_norm = nn.LayerNorm(width)
        if pals:
            self.affinity_update = nn.Sequential(
                nn.Linear(width, narrow),
                nn.ReLU(),
                Dropout(settings.dropout),
                nn.LayerNorm(narrow),
                nn.Linear(narrow, narrow),
            )

    def forward(
        self,
        embeddings: PairEmbeddings,
        sequences: Sequences,
        positions: Positions | None = None,
        sources: Tensor | None = None,
        wanted: Tensor | None = None,
    ) -> tuple[PairEmbeddings, Gate | None]:
        """Token t is row `sources[t]` of `embeddings`, and only the `wanted` tokens are returned.

        Both default to all rows. They spare work where tokens repeat a pair, or are never read.
        """
        query_key = self._query_key(embeddings.relation, positions, sources)
        value = _take(self.value(embeddings.relation), sources)
        tokens = embeddings.at(sources)

        gate = None
        if self.pam and tokens.affinity is not None:
            gate = Gate([_gram(part) for part in sequences.pad(tokens.affinity)], sequences)
        attended = sequences.pack(
            self._attend(part, sequences, bucket, gate.logits[bucket] if gate else None)
            for bucket, part in enumerate(sequences.pad(torch.cat([query_key, value], dim=1)))
        )

        relation, affinity = tokens.at(wanted)
        mixed = self.attention_norm(relation + self.dropout(self.output(_take(attended, wanted))))
        if affinity is not None:
            affinity = affinity + self.affinity_update(mixed)
        relation = self.feedforward_norm(mixed + self.dropout(self.feedforward(mixed)))
        return PairEmbeddings(relation, affinity), gate

    def _query_key(
        self, relation: Tensor, positions: Positions | None, sources: Tensor | None
    ) -> Tensor:
        """Give each token's query and key [T, 2 × width], projecting each pair only once."""
        if positions is None:
            return _take(self.query_key(relation), sources)
        # In one product, since a second would give the weight a second gradient of full size.
        projected = F.linear(torch.cat([relation, positions.table]), self.query_key.weight)
        own, shifts = projected.split([len(relation), len(positions.table)])
        shifts = shifts + self.query_key.bias.to(shifts.dtype)
        return _take(own, sources) + _take(shifts, positions.rows)

    def _attend(
        self, projected: Tensor, sequences: Sequences, bucket: int, gate: Tensor | None
    ) -> Tensor:
        """Queries, keys and values [S, L, 3 × width] give [S, L, width]."""
        query, key, value = projected.unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        present = sequences.present[bucket]
        if present.shape[1] < sequences.long_from:
            return self._mix(query, key, value, present, gate)

        # A few queries at a time, whose weights the backward pass computes again.
        queries = query.split(QUERIES_AT_ONCE, dim=2)
        gates = [None] * len(queries) if gate is None else gate.split(QUERIES_AT_ONCE, dim=1)
        parts = [
            checkpoint(self._mix, some, key, value, present, their_gate, use_reentrant=False)
            for some, their_gate in zip(queries, gates, strict=True)
        ]
        return torch.cat(parts, dim=1)

    def _mix(
        self, query: Tensor, key: Tensor, value: Tensor, present: Tensor, gate: Tensor | None
    ) -> Tensor:
        """Queries [S, heads, Q, head width], with their gate [S, Q, L], give [S, Q, width]."""
        logits = (query * query.shape[-1] ** -0.5) @ key.mT  # [S, heads, Q, L]
        padding = torch.where(present, 0, -torch.inf).to(logits.dtype)[:, None, None]
        if gate is None:
            logits = logits + padding
        else:
            logits = torch.addcmul(padding, logits, gate.sigmoid().to(logits.dtype)[:, None])
        return (self.dropout(logits.softmax(-1)) @ value).transpose(1, 2).flatten(2)


class LayerStack(nn.ModuleList):
    @classmethod
    def fresh(cls, depth: int, settings: ModelSettings, *, pals: bool, pam: bool) -> Self:
        """The layers start as copies of one, as published."""
        first = GatedAttentionLayer(settings, pals=pals, pam=pam)
        return cls(deepcopy(first) for _ in range(depth))

    def forward(
        self,
        embeddings: PairEmbeddings,
        sequences: Sequences,
        positions: Positions | None = None,
        sources: Tensor | None = None,
        wanted: Tensor | None = None,
    ) -> tuple[PairEmbeddings, Gate | None]:
        """Give the `wanted` tokens after all the layers, and the last layer's gate."""
        *early, last = self
        for layer in early:
            embeddings, _ = layer(embeddings, sequences, positions, sources)
            sources = None
        return last(embeddings, sequences, positions, sources, wanted)


def _gram(affinity: Tensor) -> Tensor:
    """PPᵀ needs float32: near its largest entries, bfloat16's steps are half the margin."""
    with torch.autocast("cpu", enabled=False), torch.autocast("cuda", enabled=False):
        exact = affinity.float()
        return exact @ exact.mT


def _put(values: Tensor, rows: Tensor, new: Tensor) -> Tensor:
    return values.index_copy(0, rows, new.to(values.dtype))


def _take(values: Tensor, rows: Tensor | None) -> Tensor:
    return values if rows is None else values.index_select(0, rows)
