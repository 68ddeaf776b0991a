"""The picture of an affinity histogram."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from boxless.storage.atomic import atomic_path

COLOURS = {"other": "#d55e00", "interacting": "#0072b2"}


def plot_affinity_histogram(histogram: pd.DataFrame, path: Path) -> None:
    """Draw each kind of pair as shares of itself, since the others are ten times as many."""
    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.subplots()
    edges = [*histogram["lower"], histogram["upper"].iloc[-1]]
    for kind, colour in COLOURS.items():
        total = int(histogram[kind].sum())
        label = f"{kind.capitalize()} pairs ({total:,})"
        shares = histogram[kind] / max(total, 1)
        axes.stairs(shares, edges, fill=True, alpha=0.55, color=colour, label=label)
    axes.set(xlabel="Predicted affinity", ylabel="Share of its kind", xlim=(0, 1), ylim=(0, None))
    axes.yaxis.set_major_formatter(PercentFormatter(xmax=1))
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    with atomic_path(path) as partial:
        figure.savefig(partial, dpi=150)
