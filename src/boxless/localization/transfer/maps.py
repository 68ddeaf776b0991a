"""What the source says about a target class, and the thing and stuff maps that it sees."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from boxless.core.boxes import Flags, Floats
from boxless.core.errors import BoxlessError
from boxless.localization.tables import things_and_stuff


class ClassMap(NamedTuple):
    """This is a thing map or a stuff map, as one target class reads it."""

    scores: Floats  # [H, W]: each pixel's best probability
    labels: NDArray[np.intp]  # [H, W]: and its class, among the things or among the stuff
    weights: Floats  # [classes]: similarity to the target, or co-occurrence with it
    nearest: Flags  # [classes]: those whose area counts


@dataclass(frozen=True)
class ClassRelations:
    """These are one target class's relations to the source's things [T] and stuff [S]."""

    usable: Flags  # [T]: false for the class itself
    similarity: Floats  # [T]
    nearest_things: NDArray[np.intp]  # the most similar first
    cooccurrence: Floats  # [S]: with the most similar thing
    nearest_stuff: Flags  # [S]: the commonest beside each of `nearest_things`

    def maps(self, logits: Floats) -> tuple[ClassMap, ClassMap]:
        """Return the thing map and the stuff map of the segmenter's logits [T + S, H, W].

        The other things share the probability of the class itself. Stuff would take most of it.
        """
        count = len(self.usable)
        odds = np.exp(logits - logits.max(0))
        things, stuff = np.split(odds / odds.sum(0), [count])
        others = np.where(self.usable[:, None, None], logits[:count], -np.inf)
        best_share = 1 / np.exp(others - others.max(0)).sum(0)
        nearest = np.isin(np.arange(count), self.nearest_things)
        return (
            ClassMap(things.sum(0) * best_share, others.argmax(0), self.similarity, nearest),
            ClassMap(stuff.max(0), stuff.argmax(0), self.cooccurrence, self.nearest_stuff),
        )


def class_relations(
    similarity: pd.DataFrame, cooccurrence: pd.DataFrame, classes: pd.DataFrame, neighbours: int
) -> dict[str, ClassRelations]:
    """Relate each class of SIMILARITY to the source, given its COOCCURRENCE and CLASSES."""
    things, stuff = things_and_stuff(classes)
    if not stuff:
        raise BoxlessError("The source has no stuff class, and transfer needs one.")
    table = cooccurrence.pivot(index="thing", columns="stuff", values="frequency")
    frequency = table.loc[things, stuff].to_numpy()
    found = {}
    for name, rows in similarity.groupby("class_name"):
        values = rows.set_index("thing")["similarity"].reindex(things).to_numpy()
        usable = ~np.isnan(values)
        nearest = np.argsort(-values, kind="stable")[: min(neighbours, usable.sum())]
        beside = np.isin(np.arange(len(stuff)), frequency[nearest].argmax(1))
        found[str(name)] = ClassRelations(
            usable, np.nan_to_num(values), nearest, frequency[nearest[0]], beside
        )
    return found
