"""Who won, and by how much."""

from collections.abc import Mapping
from math import isnan, nan


def standing(figures: Mapping[str, tuple[float, float]]) -> str:
    """A sentence on each name's mean and its deviation over seeds, which is NaN for one seed."""
    ranked = sorted(figures, key=lambda name: -figures[name][0])
    best = figures[ranked[0]][0]
    if len(ranked) == 1:
        return f"{ranked[0]} has {best:.1f}."
    # Of the figures as the table shows them, so that the reader's subtraction agrees.
    margins = {name: round(best, 1) - round(figures[name][0], 1) for name in ranked}
    if len(tied := [name for name in ranked if not margins[name]]) > 1:
        return f"{' and '.join(tied)} tie at {best:.1f}."
    winner, second = ranked[:2]
    spread = max(
        (figures[name][1] for name in ranked[:2] if not isnan(figures[name][1])), default=nan
    )
    caveat = ", which is within the deviation over seeds" if margins[second] <= spread else ""
    return (
        f"{winner} wins: its {best:.1f} is {margins[second]:.1f} points ahead of {second}{caveat}."
    )
