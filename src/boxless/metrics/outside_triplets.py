"""Another model's triplets are put in a dataset's own words, and scored on its test frames."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from boxless.core.boxes import BOXES, OBJECT_BOX, SUBJECT_BOX
from boxless.core.errors import BoxlessError, suggestion
from boxless.core.text import Finder, word_finder
from boxless.data.media.names import video_finder
from boxless.data.sheets.tool_table import Columns, name_of, read_tool_table, refuse
from boxless.metrics.matching import require_truth, true_pairs
from boxless.metrics.ranking import KS, UNRANKED, BestRanks
from boxless.storage.parquet import Table
from boxless.tables import FRAME_KEY, off_frames, on_frames
from boxless.vocabulary import NO_OBJECT, Vocabulary

PAIR = [*FRAME_KEY, "subject_class", "object_class", *BOXES]
COLUMNS = Columns(
    words=("video", "subject", "predicate", "object"),
    boxes={"the subject's box": SUBJECT_BOX, "the object's box": OBJECT_BOX},
    defaults={"frame": 1},
)
OUTSIDE_TRIPLETS = Table(
    "outside_triplets",
    {
        "video": pa.string(),
        "frame": pa.int32(),
        **dict.fromkeys(["subject_class", "predicate", "object_class"], pa.string()),
        "score": pa.float64(),
        **dict.fromkeys(BOXES, pa.float32()),
    },
)


def read_triplets(
    sources: Iterable[Path | pd.DataFrame], truth: pd.DataFrame, vocabulary: Vocabulary
) -> tuple[pd.DataFrame, list[str]]:
    """The result has OUTSIDE_TRIPLETS, and notes on all that will not count."""
    require_truth(truth)
    videos = video_finder(list(truth["video"].unique()), moved=True)
    columns, parts = COLUMNS._replace(allows_no_object=bool(vocabulary.lone_subjects)), []
    for source in sources:
        rows = read_tool_table(source, columns)
        rows["video"] = _meant(rows["video"], videos).fillna(rows["video"])
        parts.append(_subject_first(_in_words_of(vocabulary, rows, name_of(source)), vocabulary))
    triplets = OUTSIDE_TRIPLETS.concat(parts)

    frames = truth[FRAME_KEY].drop_duplicates()
    counted = on_frames(triplets, frames)
    if counted.empty:
        raise BoxlessError(
            f"No prediction is on a test frame. The first is on {_example(triplets)}, and the "
            f"first test frame is {_example(frames)}. Frames count from 1."
        )
    notes = []
    if ignored := len(triplets) - len(counted):
        example = _example(off_frames(triplets[FRAME_KEY], frames))
        notes.append(f"Rows ignored, as not on a test frame: {ignored:,}, such as {example}.")
    if len(missed := off_frames(frames, counted)):
        notes.append(
            f"Test frames with no prediction, which count as 0: {len(missed):,} of "
            f"{len(frames):,}, such as {_example(missed)}."
        )
    return triplets, notes


def listed_ranks(
    triplets: pd.DataFrame, wanted: pd.DataFrame, truth: pd.DataFrame, vocabulary: Vocabulary
) -> BestRanks:
    """Rank OUTSIDE_TRIPLETS against `wanted`, the `true_triplets` of the truth.

    Unlike our own models, another need not score every predicate.
    """
    places = {name: place for place, name in enumerate(vocabulary.predicates)}
    groups = {name: group.name for group in vocabulary.groups for name in group.predicates}

    ranked = on_frames(triplets, truth).sort_values("score", ascending=False, kind="stable")
    ranked = ranked.assign(
        pair=ranked.groupby(PAIR).ngroup(),
        group=ranked["predicate"].map(groups),
        predicate=ranked["predicate"].map(places).fillna(-1).astype(np.int64),
    )
    best_ranks = {}
    for constraint, once in (("with", "group"), ("no", "predicate")):
        allowed = ranked.drop_duplicates(["pair", once])
        allowed = allowed.assign(rank=allowed.groupby(FRAME_KEY).cumcount())
        allowed = allowed[allowed["rank"] < max(KS)]
        links = true_pairs(allowed, truth, check_subject=True)
        links[["predicate", "rank"]] = allowed[["predicate", "rank"]].to_numpy()[links["pair"]]
        best = links.groupby(["truth", "predicate"], as_index=False)["rank"].min()
        ranks = wanted[["truth", "predicate"]].merge(best, how="left")["rank"].fillna(UNRANKED)
        best_ranks[constraint, False] = ranks.to_numpy(np.int32)
    return best_ranks


def _in_words_of(vocabulary: Vocabulary, rows: pd.DataFrame, path: Path | str) -> pd.DataFrame:
    classes, predicates = vocabulary.classes, vocabulary.predicates
    for column, words in (("subject", classes), ("predicate", predicates), ("object", classes)):
        found = _meant(rows[column], word_finder(words)).mask(rows[column] == NO_OBJECT, NO_OBJECT)
        if (unknown := found.isna()).any():
            hint = suggestion(rows[column][unknown].iloc[0], words)
            refuse(path, unknown, f"the dataset has no {column} {{}}. {hint}", rows[column])
        rows[column] = found
    return rows.rename(columns={"subject": "subject_class", "object": "object_class"})


def _subject_first(rows: pd.DataFrame, vocabulary: Vocabulary) -> pd.DataFrame:
    """Turn "chair beneath person" round: the truth keeps every predicate on (person, chair)."""
    backward = [name for group in vocabulary.groups if group.reversed for name in group.predicates]
    subjects = vocabulary.subject_classes
    turned = rows["predicate"].isin(backward) & ~rows["subject_class"].isin(subjects)
    sides = ["subject_class", *SUBJECT_BOX], ["object_class", *OBJECT_BOX]
    swaps = [*zip(*sides, strict=True), *zip(*sides[::-1], strict=True)]
    return rows.assign(**{name: rows[name].mask(turned, rows[other]) for name, other in swaps})


def _meant(typed: "pd.Series[str]", find: Finder) -> "pd.Series[str]":
    """The result is null unless exactly one name fits."""
    return typed.map(lambda name: fits[0] if len(fits := find(name)) == 1 else None).astype("str")


def _example(rows: pd.DataFrame) -> str:
    return f"frame {rows['frame'].iloc[0]} of {rows['video'].iloc[0]}"
