"""A draft has each question's best moments, since one threshold does not suit all words."""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from boxless.core.boxes import Floats
from boxless.scene_graphs.prediction import DEFAULT_THRESHOLD, PATIENCE
from boxless.scene_graphs.prediction.events import Event, EventFinder, require_threshold
from boxless.scene_graphs.prediction.graphs import SceneGraph, Triplet, shortened
from boxless.scene_graphs.words.model import WordsModel

BEST_MOMENTS = 3  # of each question in a video, however low they score
LASTS_WHILE = 0.5  # the share of its peak above which a moment's score stays
GAP = (0, -1, 0)  # in a curve, where the pair was missed for long; no moment takes in its score


class DraftFinder:
    """A finder reads one video's graphs. Every moment that reaches `threshold` is kept too."""

    lowest_threshold = 0.01  # under which a triplet is not worth drawing

    def __init__(self, threshold: float = DEFAULT_THRESHOLD) -> None:
        self.threshold = require_threshold(threshold)
        self._times: list[float] = []
        self._shots: list[int] = []
        # By subject's track, predicate and object class: (frame, score, object's track), in a row.
        self._curves: dict[tuple[int, str, str], array[float]] = defaultdict(lambda: array("d"))
        self._firsts: dict[tuple[int, str, str], Triplet] = {}

    def add(self, graph: SceneGraph) -> None:
        best = {(t.subject.track, t.predicate, t.object.name): t for t in reversed(graph.triplets)}
        for key, triplet in best.items():
            self._firsts.setdefault(key, triplet)
            curve = self._curves[key]
            if curve and self._times[-1] - self._times[int(curve[-3])] > PATIENCE:
                curve.extend(GAP)
            curve.extend((len(self._times), triplet.score, triplet.object.track))
        self._times.append(graph.time)
        self._shots.append(graph.shot)

    def finish(self, duration: float) -> list[Event]:
        """Give the moments of a video of this many seconds, by question and then by rank."""
        times = np.array(self._times)
        between = np.where(np.diff(self._shots), times[1:], (times[:-1] + times[1:]) / 2)
        bounds = np.r_[0, between, times.max(initial=duration)].round(3).tolist()
        moments = defaultdict(list)
        for key, curve in self._curves.items():
            first, (frames, scores, tracks) = self._firsts[key], np.reshape(curve, (-1, 3)).T
            for start, peak, stop in _peaks(scores):
                moment = Event(
                    first.subject.name,
                    first.subject.track,
                    first.predicate,
                    first.object.name,
                    object_track=int(tracks[peak]),
                    start=bounds[int(frames[start])],
                    end=bounds[int(frames[stop - 1]) + 1],
                    score=shortened(scores[start:stop].mean()),
                    text=first.text,
                )
                moments[first.text].append(moment)
        return [moment for _, own in sorted(moments.items()) for moment in self._ranked(own)]

    def _ranked(self, moments: list[Event]) -> list[Event]:
        """A faint moment during a better one is left out, as it is mostly of a second box."""
        kept: list[Event] = []
        for moment in sorted(moments, key=lambda each: (-each.score, each.start)):
            if moment.score < self.threshold and len(kept) >= BEST_MOMENTS:
                break
            is_new = (moment.end <= each.start or each.end <= moment.start for each in kept)
            if moment.score >= self.threshold or all(is_new):
                kept.append(replace(moment, rank=len(kept) + 1))
        return kept


def finder_of(
    words: WordsModel | None, threshold: float | None = None
) -> EventFinder | DraftFinder:
    """Make the finder of one video for a model with these words, or with none.

    With no `threshold`, each predicate has the model's own, or else the default.
    """
    usual = DEFAULT_THRESHOLD if threshold is None else threshold
    if words and words.gives_drafts:
        return DraftFinder(usual)
    own = words.correction.thresholds if words and words.correction and threshold is None else {}
    return EventFinder(usual, own_thresholds=own)


def _peaks(scores: Floats) -> Iterator[tuple[int, int, int]]:
    """Yield the start, top and stop of each peak, the highest first. No two overlap."""
    is_free = np.r_[np.ones(len(scores), bool), False]  # the last stands for beyond either end
    for top in np.argsort(-scores, kind="stable").tolist():
        if is_free[top] and scores[top] >= scores[max(top - 1, 0) : top + 2].max():
            start, stop, least = top, top + 1, LASTS_WHILE * scores[top]
            while is_free[start - 1] and scores[start - 1] >= least:
                start -= 1
            while is_free[stop] and scores[stop] >= least:
                stop += 1
            is_free[start:stop] = False
            yield start, top, stop
