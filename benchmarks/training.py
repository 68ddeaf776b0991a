"""Training: one step of the paper's STTran, with every sequence padded to the longest.

The clip has 30 frames of 5 to 25 pairs, with random features. Both sides have the same weights.
"""

import copy
from collections.abc import Iterator
from functools import partial
from types import SimpleNamespace

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from benchmarks.harness import Bench, Result, in_turns, require
from boxless.config.configuration import Config
from boxless.data.formats.action_genome import VOCABULARY
from boxless.grounding.pair_layout import LAYOUT_FEATURES
from boxless.scene_graphs.models.batch import PairBatch
from boxless.scene_graphs.models.gated_attention import (
    Gate,
    GatedAttentionLayer,
    LayerStack,
    PairEmbeddings,
)
from boxless.scene_graphs.models.network import RelationNetwork
from boxless.scene_graphs.settings import Blueprint
from boxless.scene_graphs.training.clips import PseudoLabels
from boxless.scene_graphs.training.objectives import Objective
from boxless.training.loop import Stepper

FRAMES, FEATURE_WIDTH = 30, 2048
STUDENT_STEPS = 5 * 7_464  # at most: five epochs of every training video


def measure(bench: Bench) -> Iterator[Result]:
    device = bench.device
    batch, labels = random_clip(device)
    padded = seeded_model(bench, "float32")
    padded.spatial = PaddedStack(padded.spatial)
    padded.temporal.layers = PaddedStack(padded.temporal.layers)
    expected, _ = padded.infer(batch)
    optimizer = torch.optim.AdamW(padded.parameters(), 1e-5)
    steps = [partial(plain_step, Objective(padded, None).train(), optimizer, batch, labels)]

    agreements = {}
    for stage, precision in (("training_fp32", "float32"), ("training_bf16", "bfloat16")):
        model = seeded_model(bench, precision)
        with torch.autocast(device.type, torch.bfloat16, enabled=precision == "bfloat16"):
            error = (model.infer(batch)[0] - expected).abs().max().item()
        require(error < (1e-4 if precision == "float32" else 0.05), f"they differ by {error}")
        agreements[stage] = f"probabilities within {error:.1e}"
        objective = Objective(model, None)
        steps.append(partial(our_step, objective, objective.stepper(device), batch, labels))

    baseline, *medians = in_turns(steps, device)
    for (stage, agreement), seconds in zip(agreements.items(), medians, strict=True):
        hours = (
            f"Action Genome's {STUDENT_STEPS:,} steps take {seconds * STUDENT_STEPS / 3600:.1f} h"
        )
        yield Result(stage, baseline, seconds, device.type, f"{agreement}; {hours}")


def our_step(objective: Objective, step: Stepper, batch: PairBatch, labels: PseudoLabels) -> None:
    step(objective(batch, labels))


def plain_step(objective: Objective, optimizer, batch: PairBatch, labels: PseudoLabels) -> None:
    optimizer.zero_grad()
    objective(batch, labels)["total"].backward()
    nn.utils.clip_grad_norm_(objective.parameters(), 5)
    optimizer.step()


class PaddedStack(nn.Module):
    """The same layers, computed on every slot of [sequences, longest, width]."""

    def __init__(self, layers: LayerStack) -> None:
        super().__init__()
        self.layers = copy.deepcopy(layers)
        for module in self.layers.modules():
            if isinstance(module, nn.Dropout):
                module.__class__ = nn.Dropout

    def forward(self, embeddings, sequences, positions=None, sources=None, wanted=None):
        tokens = torch.arange(len(sequences.pairs), device=sequences.pairs.device)
        members = [
            row[flags]
            for rows, present in zip(sequences.pad(tokens), sequences.present, strict=True)
            for row, flags in zip(rows, present, strict=True)
        ]
        slots = pad_sequence(members, batch_first=True, padding_value=-1)
        present = slots >= 0
        relation, affinity = (part[slots] for part in embeddings.at(sources))
        code = 0 if positions is None else positions.table[positions.rows][slots]
        for layer in self.layers:
            gate = affinity @ affinity.mT
            relation, affinity = padded_layer(layer, relation, affinity, code, gate, present)

        order = slots[present].argsort()
        layout = SimpleNamespace(
            pairs=sequences.pairs, present=[present], pad=lambda values: [values[slots]]
        )
        embeddings = PairEmbeddings(relation[present][order], affinity[present][order])
        return embeddings.at(wanted), Gate([gate], layout)


def padded_layer(layer: GatedAttentionLayer, relation, affinity, code, gate, present):
    parts = (*layer.query_key(relation + code).chunk(2, -1), layer.value(relation))
    query, key, value = (part.unflatten(-1, (layer.heads, -1)).transpose(1, 2) for part in parts)
    logits = query @ key.mT / query.shape[-1] ** 0.5 * gate.sigmoid()[:, None]
    weights = layer.dropout(logits.masked_fill(~present[:, None, None], -torch.inf).softmax(-1))
    attended = layer.output((weights @ value).transpose(1, 2).flatten(2))
    mixed = layer.attention_norm(relation + layer.dropout(attended))
    relation = layer.feedforward_norm(mixed + layer.dropout(layer.feedforward(mixed)))
    return relation, affinity + layer.affinity_update(mixed)


def seeded_model(bench: Bench, precision: str) -> RelationNetwork:
    dataset = {"preset": "small" if bench.small else "paper", "training": {"precision": precision}}
    experiment = Config.load(overrides={"datasets": {"ag": dataset}}).experiment(
        "ag", "sttran_full"
    )
    blueprint = Blueprint(
        recipe=experiment.recipe(0),
        feature_width=FEATURE_WIDTH,
        union_channels=FEATURE_WIDTH,
        single_frames=False,
    )
    torch.manual_seed(0)
    return blueprint.network(VOCABULARY).to(bench.device)


def random_clip(device: torch.device) -> tuple[PairBatch, PseudoLabels]:
    torch.manual_seed(0)
    frame = torch.arange(FRAMES).repeat_interleave(torch.randint(5, 26, (FRAMES,)))
    count = len(frame)
    corners = torch.rand(count, 2, 2) * 300

    def noise(*shape: int) -> Tensor:
        return torch.randn(shape).to(device)

    batch = PairBatch(
        features=noise(FRAMES + count, FEATURE_WIDTH),
        members=torch.stack([frame, FRAMES + torch.arange(count)], dim=1).to(device),
        union_features=noise(count, FEATURE_WIDTH, 1, 1),
        layouts=noise(count, LAYOUT_FEATURES),
        boxes_xyxy=torch.cat([corners, corners + 80], dim=2),
        classes=torch.randint(len(VOCABULARY.classes), (count, 2)),
        clip=torch.zeros_like(frame),
        frame=frame,
        position=frame,
    )
    predicates = (torch.rand(count, len(VOCABULARY.predicates)) < 0.2).float()
    positive = torch.rand(count) < 0.15
    return batch, PseudoLabels(positive, predicates, torch.ones(count), frame < 0, predicates < 0)
