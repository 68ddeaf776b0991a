"""The best of a figure shares its place with all that cannot be told from it."""

from collections.abc import Collection

import pandas as pd

from boxless.metrics.comparison import CONFIDENCE, LEAST_VIDEOS

BOLD = (
    "Bold marks the best, and all that cannot be told from it: "
    f"the {CONFIDENCE:.0%} interval of their difference includes 0."
)
ONE_SEED = "Where there is one seed, the interval leaves out the luck of training."
FEW_VIDEOS = (
    f"A figure that rests on fewer than {LEAST_VIDEOS} videos or pictures tells no two apart."
)
BOUND = "A model that trained on true boxes is a bound, and is never bold."


class Standings:
    def __init__(self, comparison: pd.DataFrame, bounds: Collection[str] = ()) -> None:
        """`comparison` is comparison.csv. The `bounds` trained on true boxes, and are no rivals."""
        is_bound = comparison[["experiment", "other"]].isin(list(bounds)).any(axis=1)
        self.pairs = comparison[~is_bound]
        notes = {
            BOLD: True,
            ONE_SEED: (self.pairs[["seeds", "other_seeds"]] == 1).any(axis=None),
            FEW_VIDEOS: self.pairs["lower"].isna().any(),
            BOUND: is_bound.any(),
        }
        self.legend = " ".join(note for note in notes if notes[note]) if len(self.pairs) else ""

    def best(self, figure: str) -> list[str]:
        """List the highest first, and then its equals. A figure with no rivals has no best."""
        leads = self._leads(figure)
        return [*leads["experiment"][:1], *leads["other"][~(leads["lower"] > 0)]]

    def verdict(self, figure: str) -> str:
        """Say who won, or that no one did. It is empty for a figure with no rivals."""
        if (leads := self._leads(figure)).empty:
            return ""
        (first, *equals), lead = self.best(figure), leads.iloc[0]
        if equals:
            return (
                f"{first} has the highest, {lead['value']:.1f}, "
                f"but cannot be told from {' or '.join(equals)}."
            )
        # Of the figures as the table shows them, so that the reader's subtraction agrees.
        margin = round(lead["value"], 1) - round(lead["other_value"], 1)
        return (
            f"{first} wins: its {lead['value']:.1f} is {margin:.1f} points ahead of {lead['other']}"
            f" ({CONFIDENCE:.0%} interval: {lead['lower']:.1f} to {lead['upper']:.1f})."
        )

    def _leads(self, figure: str) -> pd.DataFrame:
        """Return the pairs with the highest as their `experiment`, the closest `other` first."""
        pairs = self.pairs[self.pairs["figure"] == figure]
        turned = pairs.assign(
            experiment=pairs["other"],
            other=pairs["experiment"],
            value=pairs["other_value"],
            other_value=pairs["value"],
            lower=-pairs["upper"],
            upper=-pairs["lower"],
        )
        both = pd.concat([turned, pairs]).sort_values(["value", "other_value"], ascending=False)
        return both[both["experiment"].isin(both["experiment"][:1])]
