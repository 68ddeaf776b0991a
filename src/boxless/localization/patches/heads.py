"""The small linear models of `patches`: the head of `ClassMaps`, and the calibration.

The head is fitted first to pictures' labels, and then to its own sure patches.
"""

from collections.abc import Callable, Iterable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from boxless.localization.patches.maps import SCALE

SEGMENTS, CLUSTERING_ROUNDS = 16, 8
# A weak first penalty picks parts and context.
FIRST_PENALTY, SECOND_PENALTY = 0.04, 0.003
SURE, UNLIKELY = 0.6, 0.35  # of a map's peak
DRAWN = 24  # patches, of each class and of the background in each picture
BACKGROUND_WEIGHT = 4  # beside 1 for each class
USUAL = (1.0, 2.0)  # the calibration's slope and shift, which few pictures hardly move
PULL = 2.0  # towards them, in units of one picture's loss
LEAST_SLOPE = 0.1  # so that the order of boxes never changes


def segments(patches: Tensor) -> Tensor:
    """Return the unit centres [SEGMENTS, C] of k-means on a picture's patches [P, C]."""
    centres = patches[torch.linspace(0, len(patches) - 1, SEGMENTS + 2).long()[1:-1].tolist()]
    for _ in range(CLUSTERING_ROUNDS):
        members = F.one_hot((patches @ centres.T).argmax(1), SEGMENTS).T.to(patches.dtype)
        centres = F.normalize(members @ patches, dim=1)
    return centres


def fit_to_labels(head: nn.Linear, centres: Tensor, present: Tensor, known: Tensor) -> None:
    """For each class, a picture's best segment [N, SEGMENTS, C] answers for its flag [N, K]."""
    present, known = present.to(centres.device), known.to(centres)

    def loss(*, by_best: bool) -> Tensor:
        chances = head(SCALE * centres).softmax(-1)[..., :-1]
        answers = chances.amax(1) if by_best else chances.mean(1).where(present, chances.amax(1))
        answers = answers.clamp(1e-6, 1 - 1e-6)
        faults = F.binary_cross_entropy(answers, present.to(answers), reduction="none")
        return (faults * known).sum(1).mean()

    # From nothing, the best segment can lock a class onto its surroundings. So all answer at first.
    _clear(head)
    _fit(head, partial(loss, by_best=False), FIRST_PENALTY, iterations=20)
    _fit(head, partial(loss, by_best=True), FIRST_PENALTY, iterations=40)


def fit_to_maps(head: nn.Linear, pictures: Iterable[tuple[Tensor, Tensor]]) -> None:
    """Fit the head to each picture's patches [P, C] and maps [K, P], 0 for absent classes."""
    background, drawn = head.out_features - 1, []
    for patches, maps in pictures:
        best, kinds = maps.max(0)
        kinds = kinds.where(best > SURE, torch.where(best < UNLIKELY, background, -1))
        for kind in kinds[kinds >= 0].unique():
            at = (kinds == kind).float().multinomial(DRAWN, replacement=True)
            drawn.append((SCALE * patches[at.to(patches.device)], kind.expand(DRAWN)))
    features, kinds = (torch.cat(column) for column in zip(*drawn, strict=True))
    weights = 1 / kinds.bincount(minlength=background + 1).clamp(min=1)
    weights[background] *= BACKGROUND_WEIGHT
    wanted = kinds.to(features.device), weights.to(features.device)
    _clear(head)
    _fit(head, lambda: F.cross_entropy(head(features), *wanted), SECOND_PENALTY, iterations=30)


def _clear(head: nn.Linear) -> None:
    for parameter in head.parameters():
        nn.init.zeros_(parameter)


def _fit(head: nn.Linear, loss: Callable[[], Tensor], penalty: float, iterations: int) -> None:
    minimise(head, lambda: loss() + penalty * head.weight.square().sum(), iterations)


def minimise(model: nn.Module, loss: Callable[[], Tensor], iterations: int) -> None:
    """Solve a small problem whose loss sees all the data at once."""
    solver = torch.optim.LBFGS(
        model.parameters(), max_iter=iterations, line_search_fn="strong_wolfe"
    )

    def objective() -> Tensor:
        solver.zero_grad()
        (total := loss()).backward()
        return total

    solver.step(objective)


class Calibration(nn.Module):
    """Platt scaling turns a confidence into the chance that a label would take the box."""

    def __init__(self) -> None:
        super().__init__()
        self.line = nn.Parameter(torch.tensor(USUAL))

    def forward(self, confidences: Tensor) -> Tensor:
        return self._logits(confidences).sigmoid().detach()

    def fit(self, confidences: Tensor, chosen: Tensor) -> None:
        """Fit to boxes' confidences [N], and whether each is a labelled class's best [N]."""

        def loss() -> Tensor:
            logits = self._logits(confidences)
            faults = F.binary_cross_entropy_with_logits(logits, chosen.float(), reduction="sum")
            return faults + PULL * (self.line.cpu() - torch.tensor(USUAL)).square().sum()

        minimise(self, loss, iterations=30)

    def _logits(self, confidences: Tensor) -> Tensor:
        slope, shift = self.line.cpu()
        return slope.clamp(min=LEAST_SLOPE) * confidences.clamp(min=1e-9).log() + shift
