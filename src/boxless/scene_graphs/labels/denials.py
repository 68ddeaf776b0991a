"""What is taught as not holding: all that the user rejected, and nothing of unlabelled classes."""

import logging

import pandas as pd

from boxless.core.errors import some_of
from boxless.grounding.candidates import PAIR_CLASSES
from boxless.tables import FRAME_KEY, PAIR_KEY, TRAINING_PAIRS, among, off_frames, on_frames
from boxless.vocabulary import Vocabulary

logger = logging.getLogger(__name__)


def with_denials(
    taught: pd.DataFrame,
    pairs: pd.DataFrame,
    weak_labels: pd.DataFrame,
    rejections: pd.DataFrame,
    vocabulary: Vocabulary,
) -> pd.DataFrame:
    """Complete TRAINING_PAIRS. The `pairs` include theirs, and those on the REJECTIONS' frames."""
    unlabelled = _of_unlabelled_classes(pairs, weak_labels, vocabulary)
    kept = taught[taught.positive | ~among(taught, unlabelled, PAIR_KEY)]
    denied = pairs[[*PAIR_KEY, *PAIR_CLASSES]].drop_duplicates().merge(rejections)
    if denied.empty:
        return kept.reset_index(drop=True)
    denied = denied.groupby(PAIR_KEY).predicate.agg(list).reset_index(name="rejected")
    # A new frame's other pairs teach nothing. But without them, a network could tell a rejection
    # by its lack of neighbours.
    shown = on_frames(pairs[~among(pairs, unlabelled, PAIR_KEY)], off_frames(denied, kept))
    added = denied.merge(shown[PAIR_KEY].drop_duplicates(), how="outer")
    rows = kept.drop(columns=["rejected", "position"]).merge(added, how="outer", on=PAIR_KEY)

    # A rejection says nothing of the pair's other predicates, nor whether it is related at all.
    # It outranks a label that was only carried to its frame.
    held = rows.predicates.explode().dropna().reset_index(name="predicate")
    rejected = rows.rejected.explode().dropna().reset_index(name="predicate")
    held = held[~among(held, rejected, ["index", "predicate"])]
    left = held.groupby("index").predicate.agg(list).to_dict()
    rows["predicates"] = pd.Series([left.get(row, []) for row in rows.index], rows.index, object)
    is_overruled = rows.positive.eq(True) & (rows.predicates.map(len) == 0)
    rows = rows.assign(
        positive=rows.positive.eq(True) & ~is_overruled,
        offset=rows.offset.fillna(0),
        trust=rows.trust.mask(is_overruled).fillna(0),
    )
    return TRAINING_PAIRS.concat([rows.merge(_positions(taught, denied))])


def _of_unlabelled_classes(
    pairs: pd.DataFrame, weak_labels: pd.DataFrame, vocabulary: Vocabulary
) -> pd.DataFrame:
    """Select the pairs of classes that some triplet relates, though no training label does.

    If all the labelled sitting is on beds, a model must not learn that nobody sits on a chair.
    """
    named = {(subject, object_) for subject, _, object_ in vocabulary.triplets}
    labelled = weak_labels[PAIR_CLASSES].drop_duplicates().itertuples(index=False, name=None)
    if not (unlabelled := sorted(named - set(labelled))):
        return pairs.head(0)
    names = (" and ".join(filter(None, classes)) for classes in unlabelled)
    logger.info("With no training label, these are not taught as unrelated: %s.", some_of(names))
    return pairs[pd.MultiIndex.from_frame(pairs[PAIR_CLASSES]).isin(unlabelled)]


def _positions(taught: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    """Give each frame of both its `position`. Those that are only `added` push later ones back."""
    frames = pd.concat([taught[[*FRAME_KEY, "position"]], off_frames(added[FRAME_KEY], taught)])
    frames = frames.drop_duplicates(FRAME_KEY).sort_values(FRAME_KEY, ignore_index=True)
    before = frames.position.groupby(frames.video).ffill().fillna(-1)
    return frames.assign(position=before + frames.position.isna().groupby(frames.video).cumsum())
