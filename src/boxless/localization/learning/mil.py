"""Basic MIL: train an SVM a class on the chosen windows, choose again, and repeat.

With multifolding (Cinbis, Verbeek and Schmid, 2014), an image's window is chosen by an SVM that
was not trained on that image, so that the first choice cannot simply confirm itself.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor

from boxless.core.boxes import Floats
from boxless.core.progress import tracked
from boxless.localization.edge_boxes import WHOLE_PICTURE
from boxless.localization.regions import as_tensor
from boxless.localization.settings import MilSettings
from boxless.localization.tables import positives, require_negatives
from boxless.localization.transfer.cues import unit_range

Indices = NDArray[np.intp]
Places = NDArray[np.intp]  # [N, 2]: an image's position, and a window's within it

SVM_ITERATIONS = 60


@dataclass
class _Bags:
    """The bags of MIL are the training images, each with its region features [N, D]."""

    features: list[Floats]
    device: torch.device

    def at(self, places: Places) -> Tensor:
        rows = [self.features[image][window] for image, window in places.tolist()]
        return as_tensor(np.array(rows), self.device)


class _ClassModel:
    """A class has one SVM for each fold, and a cache of hard negatives."""

    def __init__(
        self, bags: _Bags, rows: Indices, absent: Indices, settings: MilSettings, seed: int
    ) -> None:
        """`rows` are the class's labels, and `absent` the images without it."""
        self.bags, self.rows, self.absent, self.settings = bags, rows, absent, settings
        rng = np.random.default_rng(seed)
        folds = min(settings.folds, len(rows))
        self.fold = rng.permutation(len(rows)) % folds
        trains = (self.fold[:, None] != np.arange(folds)) | (folds == 1)
        self.shares = as_tensor(trains / trains.sum(0), bags.device)
        windows, width = bags.features[0].shape
        self.weights = torch.zeros(width + 1, folds, device=bags.device)
        drawn = rng.permutation(absent)[: settings.negatives // 2 + 1]
        first = [np.full_like(drawn, WHOLE_PICTURE), rng.integers(windows, size=len(drawn))]
        self.negatives = np.unique(np.stack([np.tile(drawn, 2), np.concatenate(first)], 1), axis=0)

    def retrain(self, chosen: Places) -> None:
        """The positives and the negatives each weigh 1 in all."""
        negatives = self.bags.at(self.negatives)
        order = svm_scores(negatives, self.weights.mean(1)).argsort(descending=True, stable=True)
        hardest = order[: self.settings.negatives]
        self.negatives, count = self.negatives[hardest.cpu().numpy()], len(hardest)
        features = torch.cat([self.bags.at(chosen), negatives[hardest]])
        signs = features.new_ones(len(features))
        signs[len(chosen) :] = -1
        shares = torch.cat(
            [self.shares, self.shares.new_full((count, self.shares.shape[1]), 1 / count)]
        )
        self.weights = fit_svms(features, signs, shares, self.settings.regularisation, self.weights)

    def add_negatives(self, best_windows: Indices) -> None:
        """Add each image that lacks the class, at its highest-scoring window [images]."""
        mined = np.stack([self.absent, best_windows[self.absent]], 1)
        self.negatives = np.unique(np.concatenate([self.negatives, mined]), axis=0)


def basic_mil(
    all_labels: pd.DataFrame,
    regions: Mapping[str, Floats],
    prior: Floats,
    settings: MilSettings,
    seed: int,
    device: torch.device,
) -> Floats:
    """Return the last round's scores [labels, N] of the `positives`, with the `prior` added.

    `regions` holds every training image. Each label starts from its whole picture.
    """
    require_negatives(all_labels, len(regions))
    labels, images = positives(all_labels), pd.Index(sorted(regions))
    bags = _Bags([regions[image] for image in images], device)
    image_of = images.get_indexer(pd.Index(labels["image"]))
    models = []
    for name, rows in labels.groupby("class_name").indices.items():
        absent = np.flatnonzero(~images.isin(all_labels["image"][all_labels["class_name"] == name]))
        models.append(_ClassModel(bags, np.asarray(rows), absent, settings, seed))

    chosen = np.stack([image_of, np.full_like(image_of, WHOLE_PICTURE)], 1)
    for _ in tracked(range(settings.rounds), "MIL", "round"):
        for model in models:
            model.retrain(chosen[model.rows])
        scores = _appearance(bags, models, image_of) + prior
        chosen[:, 1] = scores.argmax(1)
    return scores


def _appearance(bags: _Bags, models: list[_ClassModel], image_of: Indices) -> Floats:
    """Return scores [labels, N] in [0, 1]. The same pass mines the hard negatives."""
    held_out_svms = {
        row: model.weights[:, fold]
        for model in models
        for row, fold in zip(model.rows, model.fold, strict=True)
    }
    mean_svms = torch.stack([model.weights.mean(1) for model in models], 1)
    rows_of = pd.Series(image_of).groupby(image_of).indices
    scores = np.zeros((len(image_of), len(bags.features[0])), np.float32)
    best = np.zeros((len(bags.features), len(models)), np.intp)
    for image, stored in enumerate(bags.features):
        features = as_tensor(stored, bags.device)
        best[image] = svm_scores(features, mean_svms).argmax(0).cpu().numpy()
        for row in rows_of.get(image, ()):
            scores[row] = unit_range(svm_scores(features, held_out_svms[row]).cpu().numpy())
    for model, windows in zip(models, best.T, strict=True):
        model.add_negatives(windows)
    return scores


def fit_svms(
    features: Tensor, signs: Tensor, shares: Tensor, regularisation: float, start: Tensor
) -> Tensor:
    """Fit M SVMs to features [N, D] and signs [N] of ±1. Return weights [D + 1, M], bias last.

    SVM m minimises Σ shares[:, m] · max(0, 1 − sign · score)² + regularisation / 2 · |w|².
    """
    weights = start.clone()

    def objective() -> Tensor:
        slack = (1 - signs[:, None] * svm_scores(features, weights)).clamp(min=0)
        pull = -2 * shares * slack * signs[:, None]
        normal = weights[:-1]
        # By hand: autograd would double the cost.
        weights.grad = torch.cat(
            [(pull.T @ features).T + regularisation * normal, pull.sum(0)[None]]
        )
        return (shares * slack**2).sum() + regularisation / 2 * (normal**2).sum()

    solver = torch.optim.LBFGS(
        [weights],
        max_iter=SVM_ITERATIONS,
        history_size=6,
        tolerance_change=1e-5,
        line_search_fn="strong_wolfe",
    )
    solver.step(objective)
    return weights


def svm_scores(features: Tensor, weights: Tensor) -> Tensor:
    """Return the scores [N, ...] of features [N, D] under weights [D + 1, ...]."""
    return features @ weights[:-1] + weights[-1]
