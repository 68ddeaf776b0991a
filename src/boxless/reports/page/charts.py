"""Charts as lines in a square of side 100, for the template's `chart` to draw in SVG."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

MOST_POINTS = 200


@dataclass(frozen=True)
class Chart:
    lines: dict[str, str]  # a name, whose first word gives the colour, and SVG points
    x_ticks: list[str]  # evenly spread from end to end
    y_ticks: list[str]
    x_label: str
    filled: bool = False


def loss_chart(losses: pd.DataFrame) -> Chart:
    """Chart the total loss and each term that the model has."""
    losses = losses.iloc[np.unique(np.linspace(0, len(losses) - 1, MOST_POINTS).astype(int))]
    terms = losses.drop(columns=["epoch", "step"]).replace([np.inf, -np.inf], np.nan)
    terms = terms.dropna(axis="columns", how="all")
    top = _round_up(terms.max().max())
    first, last = losses.epoch.min(), losses.epoch.max()
    x = (losses.epoch - first) / max(last - first, 1)
    lines = {str(name): _points(x, values / top) for name, values in terms.items()}
    return Chart(lines, [f"{first}", f"{last}"], ["0", f"{top / 2:g}", f"{top:g}"], "epoch")


def affinity_chart(histogram: pd.DataFrame) -> Chart:
    """Chart each kind of pair as shares of itself, since the others are ten times as many."""
    counts = histogram[["interacting", "other"]]
    shares = counts / counts.sum().clip(lower=1)
    top = _round_up(shares.max().max())
    x = [0, *histogram[["lower", "upper"]].to_numpy().ravel(), 1]
    lines = {
        f"{kind} ({counts[kind].sum():,})": _points(x, [0, *shares[kind].repeat(2) / top, 0])
        for kind in counts
    }
    y_ticks = ["0", f"{50 * top:g}%", f"{100 * top:g}%"]
    return Chart(lines, ["0", "0.5", "1"], y_ticks, "predicted affinity", filled=True)


def _points(x: ArrayLike, y: ArrayLike) -> str:
    points = 100 * np.column_stack([np.asarray(x, float), 1 - np.asarray(y, float)])
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points if np.isfinite(y))


def _round_up(value: float) -> float:
    """Round up to one significant digit."""
    if not value > 0:
        return 1.0
    unit = 10 ** np.floor(np.log10(value))
    return float(np.ceil(value / unit) * unit)
