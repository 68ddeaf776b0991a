"""Rows of triplets become rows of pairs. They come a frame at a time, numbered by `moment`."""

from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd

from boxless.core.boxes import BOXES
from boxless.tables import FRAME_KEY

WORDS = ["subject", "predicate", "object"]
IDS = ["subject_id", "object_id"]
PAIR = ["moment", "subject", "object", *IDS]


def weak_pairs(rows: pd.DataFrame) -> pd.DataFrame:
    """In WEAK_LABELS, all of a frame's rows with the same classes and ids are one pair."""
    return _merged(rows, _groups(rows, PAIR), [])


def true_pairs(rows: pd.DataFrame) -> pd.DataFrame:
    """The result is TRUTH, which alone may tell pairs apart by their boxes.

    Those that it finds so come last, so that the others keep the numbers of their weak labels.
    """
    keys = rows[["moment", *BOXES]].assign(pair=_groups(rows, PAIR))
    keys["boxed"] = _groups(keys, ["pair", *BOXES])
    keys["later"] = keys["boxed"] != keys.groupby("pair")["boxed"].transform("first")
    return _merged(rows, keys.groupby(["moment", "later", "pair", "boxed"]).ngroup(), BOXES)


def _groups(rows: pd.DataFrame, key: list[str]) -> pd.Series:
    """The groups are numbered in the order of their first rows."""
    return rows.groupby(key, sort=False).ngroup()


def _merged(rows: pd.DataFrame, pair: pd.Series, more: list[str]) -> pd.DataFrame:
    order = np.argsort(pair.to_numpy(), kind="stable")
    starts = np.flatnonzero(np.diff(pair.to_numpy()[order], prepend=-1))
    codes, names = rows["predicate"].factorize()
    stated, words = tuple(codes[order].tolist()), np.array(names, object)
    # Pairs share their lists of predicates, since an array each would outweigh all else.
    shared = cache(lambda some: words[list(dict.fromkeys(some))])
    lists = (shared(stated[start:end]) for start, end in pairwise([*starts.tolist(), len(rows)]))
    pairs = rows[[*FRAME_KEY, "moment", "subject", "object", *more]].iloc[order[starts]]
    return pairs.rename(columns={"subject": "subject_class", "object": "object_class"}).assign(
        label=pairs.groupby("moment").cumcount(), predicates=np.fromiter(lists, object)
    )
