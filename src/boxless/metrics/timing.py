"""Timing says how well a model tells when each triplet holds. It needs spans, and no boxes."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from boxless.core.boxes import Flags, Floats
from boxless.metrics.ranking import Candidates, has_affinity
from boxless.metrics.recall import over_seeds
from boxless.metrics.resampling import resampled_ap, resampled_ratio
from boxless.tables import FRAME_KEY, RESAMPLES, TRIPLET_KEY, on_frames
from boxless.vocabulary import Vocabulary

FIGURES = ["frame_ap", "chance", "event_precision", "event_recall"]
COLUMNS = ["subject", "predicate", "object", "spans", *FIGURES, "events", "other_events"]
MIN_OVERLAP = 0.5  # the time that an event shares with its span, over the time that either covers


def timed_frames(frames: pd.DataFrame) -> pd.DataFrame:
    """Pick the FRAMES that timing is scored on, which are those of the test videos with spans."""
    return frames[(frames["split"] == "test") & frames["time"].notna()].reset_index(drop=True)


def timing(
    predictions: pd.DataFrame,
    events: pd.DataFrame,
    frames: pd.DataFrame,
    spans: pd.DataFrame,
    vocabulary: Vocabulary,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give a table of COLUMNS, and the RESAMPLES of its last row. Figures are in percent.

    Each triplet of the TRUE_SPANS has a row, and the last has their means. The `events` are
    FOUND_EVENTS, and the `frames` are `timed_frames`.
    """
    events_of, matched = events.groupby(TRIPLET_KEY).indices, events["matched"].to_numpy(bool)

    rows, rankings = [], []
    for own, holds, scores in _rankings(predictions, frames, spans, vocabulary):
        subject, predicate, object_ = own[TRIPLET_KEY].iloc[0]
        hits = matched[events_of.get((subject, predicate, object_), [])]
        row = {"subject": subject, "predicate": predicate, "object": object_}
        row |= {"spans": len(own), "events": len(hits), "event_recall": 100 * hits.sum() / len(own)}
        if holds.any():  # a brief span may lie between two frames
            row["frame_ap"] = 100 * average_precision(holds, scores)
            row["chance"] = 100 * holds.mean()
            rankings.append((holds, scores))
        if len(hits):
            row["event_precision"] = 100 * hits.mean()
        rows.append(row)

    table = pd.DataFrame(rows, columns=COLUMNS)
    scored = int(table["events"].sum())
    counts = {"spans": len(spans), "events": scored, "other_events": len(events) - scored}
    mean = {"predicate": "mean", **counts, **table[FIGURES].astype(float).mean()}
    resamples = _resamples(rankings, events, spans, frames["video"])
    return pd.DataFrame([*rows, mean], columns=COLUMNS), resamples


def _resamples(
    rankings: list[tuple[Flags, Floats]],
    events: pd.DataFrame,
    spans: pd.DataFrame,
    videos: pd.Series,
) -> pd.DataFrame:
    figures = {"frame_ap": resampled_ap(rankings, videos)} if rankings else {}
    spans = spans.assign(kind=spans.groupby(TRIPLET_KEY).ngroup(), hits=0.0, count=1)
    found = events.merge(spans[[*TRIPLET_KEY, "kind"]].drop_duplicates())
    found["hits"] = found["matched"].astype(float)
    if len(found):
        figures["event_precision"] = resampled_ratio(found.assign(count=1), videos)
    if len(spans):
        figures["event_recall"] = resampled_ratio(pd.concat([spans, found.assign(count=0)]), videos)
    return RESAMPLES.from_rows(
        {"figure": name, "affinity": False} | own for name, own in figures.items()
    )


def timing_over_seeds(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Average the tables that `timing` gave for each seed."""
    averaged = over_seeds(tables, [*FIGURES, "events", "other_events"])
    return averaged.drop(columns=["chance_std", "events_std", "other_events_std"])


def average_precision(holds: Flags, scores: Floats) -> float:
    """Average the precision at the score of each frame that `holds`. Equal scores count together.

    That is why a model that gives every frame one score gets exactly the chance level.
    """
    of_true = np.sort(scores[holds])
    true_so_far = len(of_true) - of_true.searchsorted(of_true)
    all_so_far = len(scores) - np.sort(scores).searchsorted(of_true)
    return float(np.mean(true_so_far / all_so_far))


def match_events(events: pd.DataFrame, spans: pd.DataFrame) -> pd.DataFrame:
    """Add `matched`. From the best score down, an event takes the free span it overlaps most.

    The span must be of the event's video and triplet, and overlap it by at least MIN_OVERLAP.
    """
    key, matched = ["video", *TRIPLET_KEY], np.zeros(len(events), bool)
    spans_of, scores = spans.groupby(key).indices, events["score"].to_numpy()
    found, true = (rows[["start", "end"]].to_numpy(float) for rows in (events, spans))
    for name, rows in events.groupby(key).indices.items():
        free = true[spans_of.get(name, [])]
        for row in sorted(rows, key=lambda row: -scores[row]):
            later, earlier = np.maximum(free, found[row]), np.minimum(free, found[row])
            overlaps = (earlier[:, 1] - later[:, 0]) / (later[:, 1] - earlier[:, 0])
            if overlaps.max(initial=0).round(6) >= MIN_OVERLAP:
                matched[row], free = True, np.delete(free, overlaps.argmax(), axis=0)
    return events.assign(matched=matched)


def _rankings(
    predictions: pd.DataFrame, frames: pd.DataFrame, spans: pd.DataFrame, vocabulary: Vocabulary
) -> Iterator[tuple[pd.DataFrame, Flags, Floats]]:
    """Yield each triplet's spans, whether it holds on each frame, and its score there."""
    candidates = Candidates.of(on_frames(predictions, frames), vocabulary)
    weights = candidates.weights(has_affinity(predictions))
    places = candidates.pairs[FRAME_KEY].merge(frames[FRAME_KEY].reset_index())["index"].to_numpy()
    pairs_of = candidates.pairs.groupby(["subject_class", "object_class"]).indices
    for (subject, predicate, object_), own in spans.groupby(TRIPLET_KEY):
        scores, pairs = np.zeros(len(frames)), pairs_of.get((subject, object_), [])
        probabilities = candidates.probabilities[pairs, vocabulary.predicates.index(predicate)]
        np.maximum.at(scores, places[pairs], probabilities * weights[pairs])
        yield own, _holds(frames, own), scores


def _holds(frames: pd.DataFrame, spans: pd.DataFrame) -> Flags:
    """Flag the frames that lie in any span. A span has its start, and stops short of its end."""
    near = frames[["video", "time"]].reset_index().merge(spans, on="video")
    time, start, end = (near[name].round(6) for name in ("time", "start", "end"))
    return frames.index.isin(near["index"][(start <= time) & (time < end)])
