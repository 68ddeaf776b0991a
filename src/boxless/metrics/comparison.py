"""The difference between two experiments gets an interval, from the luck of videos and of seeds."""

from collections.abc import Iterable, Mapping
from itertools import combinations
from math import hypot, nan
from pathlib import Path

import numpy as np
import pandas as pd
import scipy

from boxless.core.boxes import Floats
from boxless.tables import RESAMPLES

CONFIDENCE = 0.95
# Of two equal models, one wins all of five videos once in 16 times, which is over 5%.
LEAST_VIDEOS = 6
COLUMNS = ["figure", "experiment", "other", "difference", "lower", "upper"]
COLUMNS += ["value", "other_value", "seeds", "other_seeds", "videos"]


def read_resamples(paths: Iterable[Path]) -> dict[str, pd.DataFrame]:
    """Each experiment, named by its folder, gets the RESAMPLES of all its files."""
    files: dict[str, list[Path]] = {}
    for path in paths:
        files.setdefault(path.parent.name, []).append(path)
    return {name: RESAMPLES.read(own) for name, own in files.items()}


def compare(resamples: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """RESAMPLES by experiment give a row of COLUMNS for each figure and each pair that has it.

    The `experiment` is the later of the two, and the `difference` is its figure less the `other`'s.
    """
    rows = []
    for figure, experiments in _runs_by_figure(resamples).items():
        for (other, theirs), (name, ours) in combinations(experiments.items(), 2):
            values = ours["value"].mean(), theirs["value"].mean()
            difference, videos = values[0] - values[1], min(*ours["videos"], *theirs["videos"])
            margin = _margin(ours, theirs) if videos >= LEAST_VIDEOS else nan
            interval = difference, difference - margin, difference + margin
            rows.append((figure, name, other, *interval, *values, len(ours), len(theirs), videos))
    return pd.DataFrame(rows, columns=COLUMNS)


def _runs_by_figure(resamples: Mapping[str, pd.DataFrame]) -> dict[str, dict[str, pd.DataFrame]]:
    """Each figure and experiment gets its seeds' rows: those with affinity, if it has any."""
    runs: dict[str, dict[str, pd.DataFrame]] = {}
    for name, rows in resamples.items():
        for figure, own in rows.groupby("figure", sort=False):
            runs.setdefault(str(figure), {})[name] = own[own["affinity"] == own["affinity"].any()]
    return runs


def _margin(ours: pd.DataFrame, theirs: pd.DataFrame) -> float:
    """Return half the interval's width. Its two parts add as independent errors do.

    Percentiles of the draws would be too narrow for few videos, and far too narrow for three seeds.
    So each part is a standard error times Student's t.
    """
    differences = _draws(ours).mean(axis=0) - _draws(theirs).mean(axis=0)
    # A few long videos tell less than as many of one length.
    videos = max(2, min(*ours["effective_videos"], *theirs["effective_videos"]))
    of_videos = _student(np.nanvar(differences) * videos / (videos - 1), videos - 1)

    repeated = [runs for runs in (ours, theirs) if len(runs) > 1]
    seeds = np.array([len(runs) for runs in repeated])
    spreads = np.array([runs["value"].var() for runs in repeated]) / seeds
    if not spreads.any():
        return of_videos
    # Seeds also differ by which videos they happen to get right, and the draws have counted that.
    counted = np.array([_variance_from_videos(runs) for runs in repeated]) / seeds
    freedom = spreads.sum() ** 2 / (spreads**2 / (seeds - 1)).sum()  # Welch's
    return hypot(of_videos, _student((spreads - counted).clip(min=0).sum(), freedom))


def _variance_from_videos(runs: pd.DataFrame) -> float:
    """Estimate the variance between seeds that the choice of videos would cause alone."""
    draws = _draws(runs)
    return float(np.nanvar(draws - draws.mean(axis=0), axis=1).sum() / (len(runs) - 1))


def _draws(runs: pd.DataFrame) -> Floats:
    """The result is the figure [seeds, draws]."""
    return np.array(runs["resampled"].tolist(), np.float64)


def _student(variance: float, freedom: float) -> float:
    return float(scipy.stats.t.ppf((1 + CONFIDENCE) / 2, freedom) * variance**0.5)
