"""Recall on the held-out videos while a model trains. It is shown, and decides nothing."""

from dataclasses import dataclass

import pandas as pd
import torch

from boxless.detection.cache import ProposalCache
from boxless.metrics.ranking import has_affinity
from boxless.metrics.recall import evaluate
from boxless.scene_graphs.models.network import RelationNetwork
from boxless.scene_graphs.models.prediction import predict_test_split

FIGURES = {f"holdout_{rule}_r{k}": (rule, k) for rule in ("with", "no") for k in (10, 50)}


@dataclass(frozen=True)
class Holdout:
    frames: pd.DataFrame  # FRAMES, whose test split is the holdout
    truth: pd.DataFrame

    def recall(
        self, model: RelationNetwork, cache: ProposalCache, device: torch.device
    ) -> dict[str, float]:
        """FIGURES, in percent, and with affinity where the model has it."""
        predictions = predict_test_split(model, cache, self.frames, device)
        table = evaluate(predictions, self.truth, model.vocabulary).recall
        table = table[table["affinity"] == has_affinity(predictions)]
        recalls = table.set_index(["constraint", "k"])["recall"].to_dict()
        return {name: recalls[protocol] for name, protocol in FIGURES.items()}
