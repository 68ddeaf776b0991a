"""Learning the score's six parameters, and the stuff term's sign, on the source's own boxes.

Each thing of the validation split plays the target in turn, with the other things as its source.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from boxless.core.boxes import Flags, Floats
from boxless.core.errors import BoxlessError
from boxless.core.progress import tracked
from boxless.localization.evaluation import MIN_IOU, window_overlaps
from boxless.localization.settings import TransferSettings
from boxless.localization.tables import positives
from boxless.localization.transfer.maps import ClassRelations
from boxless.localization.transfer.scores import Parameters, Weighting, WindowCues, weigh

ALPHAS = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
THETAS = (1.2, 1.4, 1.7, 2.0, 2.5, 3.0)
SIGMAS = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6)
START = Weighting(alpha=1.0, theta=1.7, sigma=0.4)
CRITERIA = ("corloc", "rank")
MOST_LABELS = 2000  # more would only cost memory, for six parameters


class ValidationCues(NamedTuple):
    """This holds one map's measures of the N windows of L labels."""

    mean: Floats  # [L, N]
    contrast: Floats  # [L, THETAS, N]
    ratio: Floats  # [L, N]

    def term(self, weighting: Weighting) -> Floats:
        contrast = self.contrast[:, THETAS.index(weighting.theta)]
        return weigh(self.mean, contrast, self.ratio, weighting).prod(0)


@dataclass(frozen=True)
class Validation:
    thing: ValidationCues
    stuff: ValidationCues
    correct: Flags  # [L, N]

    def figures(self, parameters: Parameters) -> dict[str, float]:
        stuff = parameters.stuff_sign * self.stuff.term(parameters.stuff)
        return proxies(self.thing.term(parameters.thing) + stuff, self.correct)


def measure_validation(
    truth: pd.DataFrame,
    images: pd.DataFrame,
    windows: Mapping[str, Floats],
    logits: Callable[[str], Floats],
    class_relations: Mapping[str, ClassRelations],
) -> Validation:
    """`truth` holds the validation split's boxes, and `logits` segments an image."""
    labels = positives(truth)
    if labels.empty:
        raise BoxlessError("The source's validation split holds no thing to learn parameters on.")
    labels = labels.sample(min(len(labels), MOST_LABELS), random_state=0).sort_index()
    correct = [own > MIN_IOU for own in window_overlaps(labels, truth, images, windows)]
    measured: tuple[list[ValidationCues], list[ValidationCues]] = ([], [])
    for image, name in tracked(labels.to_numpy(), "validation", "label"):
        maps = class_relations[name].maps(logits(image))
        for kept, class_map in zip(measured, maps, strict=True):
            found = WindowCues(class_map, windows[image])
            contrasts = np.stack([found.contrast(theta) for theta in THETAS])
            kept.append(ValidationCues(found.mean, contrasts, found.ratio))
    thing, stuff = (
        ValidationCues(*(np.array(column, np.float32) for column in zip(*kept, strict=True)))
        for kept in measured
    )
    return Validation(thing, stuff, np.array(correct))


def proxies(scores: Floats, correct: Flags) -> dict[str, float]:
    """Return CorLoc@1 in percent, and Rank: the share of windows below the best correct one."""
    best = np.where(correct, scores, -np.inf).max(1, keepdims=True)
    first = correct[np.arange(len(scores)), scores.argmax(1)]
    ahead = ((scores >= best) & ~correct).mean(1)
    return {"corloc": 100 * float(first.mean()), "rank": 1 - float(ahead.mean())}


def learn_parameters(
    validation: Validation, settings: TransferSettings
) -> tuple[Parameters, pd.DataFrame]:
    """Return the best parameters, and a table of the best for each criterion and each sign.

    Rows with a sign of 0, which leaves stuff out, are there for comparison and are never chosen.
    """
    criterion = settings.criterion
    found = {
        (name, sign): _ascend(validation, name, Parameters(START, START, sign, settings.neighbours))
        for name, sign in product(CRITERIA, (-1, 1, 0))
    }
    _, chosen = max((found[criterion, sign] for sign in (-1, 1)), key=lambda result: result[0])
    rows = [
        {
            "criterion": name,
            "stuff_sign": sign,
            **{f"thing_{key}": value for key, value in best.thing._asdict().items()},
            **{f"stuff_{key}": value for key, value in best.stuff._asdict().items()},
            **validation.figures(best),
            "chosen": name == criterion and best == chosen,
        }
        for (name, sign), (_, best) in found.items()
    ]
    return chosen, pd.DataFrame(rows)


def _ascend(
    validation: Validation, criterion: str, start: Parameters
) -> tuple[tuple[float, ...], Parameters]:
    """Search each parameter's grid in turn until none improves. The other proxy breaks ties."""

    def merit(parameters: Parameters) -> tuple[float, ...]:
        figures = validation.figures(parameters)
        return figures[criterion], *figures.values()

    best = start
    highest, before = merit(best), None
    grids = dict(zip(Weighting._fields, (ALPHAS, THETAS, SIGMAS), strict=True))
    while best != before:
        before = best
        for side, (name, grid) in product(("thing", "stuff"), grids.items()):
            for value in grid:
                trial = best._replace(**{side: getattr(best, side)._replace(**{name: value})})
                if (reached := merit(trial)) > highest:
                    best, highest = trial, reached
    return highest, best
