"""An empty object is an action of the subject alone, unless it looks like a slip."""

import pandas as pd

from boxless.core.boxes import OBJECT_BOX, SUBJECT_BOX
from boxless.data.questions import NEED_AN_OBJECT
from boxless.data.sheets.rows import SheetRows
from boxless.vocabulary import NO_OBJECT

STATED = "no object"  # in the cell, it says that the object is left out on purpose
ADVICE = f"Name the object, or write '{STATED}' in its cell if the subject acts alone."
# A predicate that ends in one of these words asks for an object.
OPEN_ENDS = NEED_AN_OBJECT | {
    *("carrying", "grasping", "having", "holding", "putting", "taking", "touching", "using"),
    "wearing",
}
RARE = 4  # an empty cell is a slip if its predicate has an object this many times as often


def is_left_out(objects: pd.Series) -> pd.Series:
    """It says whether each of the `filled` cells names no object."""
    return objects.isna() | objects.isin([STATED, STATED.replace(" ", "_")])


def repeat_subject_box(rows: SheetRows, is_alone: pd.Series) -> None:
    """A subject alone has its own box at both ends. The corners are still as typed."""
    if not is_alone.any():
        return
    for own, other in zip(SUBJECT_BOX, OBJECT_BOX, strict=True):
        subject, object_ = rows.filled(own), rows.filled(other)
        rows.refuse(
            is_alone & object_.notna() & (object_ != subject),
            lambda _: "it has a box for its object, but no object.",
        )
        rows.table[other] = object_.mask(is_alone, subject).fillna("")


def refuse_slips(rows: SheetRows, is_stated: pd.Series, is_answered: pd.Series) -> None:
    """One row that `is_stated` to have no object speaks for every row of its predicate.

    A row that `is_answered` judges an event that was found, so its object was not typed.
    """
    table = rows.table
    predicate, is_alone = table["predicate"], table["object"] == NO_OBJECT
    rows.refuse(
        is_alone & (table["object_id"] >= 0), lambda _: "it has an object_id, but no object."
    )
    is_doubted = is_alone & ~predicate.isin(predicate[is_stated])
    if not is_doubted.any():
        return
    rows.refuse(
        is_doubted & predicate.str.replace(r".*[ _]", "", regex=True).isin(OPEN_ENDS),
        lambda row: f"it has no object: {row.predicate} what? {ADVICE}",
    )
    counts = (~table.duplicated()).astype(int)
    alone, paired = (counts.mul(own).groupby(predicate).sum() for own in (is_alone, ~is_alone))
    is_rare = predicate.isin(paired.index[paired >= RARE * alone])
    rows.refuse(
        is_doubted & is_rare & ~predicate.isin(predicate[is_alone & is_answered]),
        lambda row: (
            f"it has no object, but '{row.predicate}' has one in {paired[row.predicate]:,} other "
            f"rows. {ADVICE}"
        ),
    )
