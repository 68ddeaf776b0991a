"""Linear SVMs with the squared hinge, several at once on the same features."""

import torch
from torch import Tensor

ITERATIONS = 60


def fit_svms(
    features: Tensor, signs: Tensor, shares: Tensor, regularisation: float, start: Tensor
) -> Tensor:
    """Weights [D + 1, M], the bias last, of M SVMs on features [N, D] with signs [N] of ±1.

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
        max_iter=ITERATIONS,
        history_size=6,
        tolerance_change=1e-5,
        line_search_fn="strong_wolfe",
    )
    solver.step(objective)
    return weights


def svm_scores(features: Tensor, weights: Tensor) -> Tensor:
    """[N, ...] of features [N, D] under weights [D + 1, ...]."""
    return features @ weights[:-1] + weights[-1]
