"""The pictures of an affinity histogram and of a threshold sweep."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import PercentFormatter

from boxless.storage.atomic import atomic_path

COLOURS = {"other": "#d55e00", "interacting": "#0072b2"}
TITLES = {"matches": "Matches", "precision": "Precision", "recall": "Recall", "f1": "F1"}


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


def plot_sweep(sweep: pd.DataFrame, baselines: pd.DataFrame, path: Path) -> None:
    """Draw a heat map of each figure that is known, and box the configured thresholds."""
    known = [name for name in TITLES if sweep[name].notna().any()]
    # A layout engine would double the time, by drawing everything twice.
    figure = Figure(figsize=(4.2 * len(known) + 0.4, 4.2))
    margin = 0.6 / figure.get_figwidth()
    figure.subplots_adjust(margin, 0.13, 1 - margin / 2, 0.85, wspace=0.2)
    for position, name in enumerate(known, 1):
        axes = figure.add_subplot(1, len(known), position)
        _heat_map(axes, sweep, name)
        digits = 0 if name == "matches" else 2
        every, confident = baselines[name]
        beside = f"by class {every:,.{digits}f}, most confident {confident:,.{digits}f}"
        title = TITLES[name] if len(known) > 1 else "Matches (the rest needs true boxes)"
        axes.set_title(f"{title}\n{beside}", fontsize=10)
    with atomic_path(path) as partial:
        figure.savefig(partial, dpi=110)


def _heat_map(axes: Axes, sweep: pd.DataFrame, name: str) -> None:
    grid = sweep.pivot(index="tau_r", columns="tau_gs", values=name).astype(float)
    cells = axes.imshow(grid, aspect="auto", cmap="viridis")
    axes.figure.colorbar(cells, ax=axes).ax.tick_params(labelsize=8)
    axes.set_xticks(range(grid.shape[1]), [f"{tau:g}" for tau in grid.columns], fontsize=8)
    axes.set_yticks(range(grid.shape[0]), [f"{tau:g}" for tau in grid.index], fontsize=8)
    axes.set(xlabel="τ_gs", ylabel="τ_r")
    row, column = np.argwhere(sweep.pivot(index="tau_r", columns="tau_gs", values="configured"))[0]
    axes.add_patch(Rectangle((column - 0.5, row - 0.5), 1, 1, fill=False, color="red", lw=2))
