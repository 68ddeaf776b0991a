"""Who did what, and when: each tracked pair's scores, smoothed over time and cut into spans."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import median_low
from typing import NamedTuple

from boxless.core.errors import BoxlessError
from boxless.scene_graphs.prediction import DEFAULT_THRESHOLD, PATIENCE, RELEASE
from boxless.scene_graphs.prediction.graphs import SceneGraph, Triplet

Pair = tuple[int, int]  # two tracks


@dataclass(frozen=True, slots=True)
class Event:
    subject: str
    subject_track: int
    predicate: str
    object: str
    object_track: int
    start: float  # seconds
    end: float
    score: float  # the mean over the sampled frames that show the pair
    text: str  # in the predicate's own direction: "chair beneath person"
    rank: int | None = None  # in a draft: among its question's moments in the video, from 1

    def __str__(self) -> str:
        return f"{self.text} {self.start:.1f}–{self.end:.1f} s {self.score:.2f}"


@dataclass
class _Moment:
    """A sampled frame stands for the time that is nearer to it than to its neighbours."""

    time: float
    start: float
    end: float
    pairs: dict[Pair, dict[str, Triplet]]


class _Run(NamedTuple):
    """A run is an event that has not ended."""

    first: Triplet
    start: float
    end: float
    seen_at: float
    total: float
    frames: int


@dataclass
class EventFinder:
    """A finder reads one video's graphs, and lets go of each once it leaves the window.

    The defaults are from `python -m benchmarks.events --search`.
    """

    threshold: float = DEFAULT_THRESHOLD
    radius: float = 1.0  # seconds to either side of a frame, over which the median is taken
    release: float = RELEASE
    shortest: float = 0.75  # seconds, or a fifth of a video that is very short
    patience: float = PATIENCE
    own_thresholds: Mapping[str, float] = field(default_factory=dict)  # of some predicates

    _shot: int = field(default=0, init=False)
    _behind: deque[_Moment] = field(default_factory=deque, init=False)
    _ahead: deque[_Moment] = field(default_factory=deque, init=False)
    _runs: dict[tuple[Pair, str], _Run] = field(default_factory=dict, init=False)
    _events: list[Event] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        require_threshold(self.threshold)

    @property
    def lowest_threshold(self) -> float:
        return min([self.threshold, *self.own_thresholds.values()])

    def add(self, graph: SceneGraph) -> None:
        """Read the next graph. The first of a new shot is taken to be at the cut."""
        moment = _Moment(graph.time, 0.0, graph.time, {})
        if graph.shot != self._shot:
            self._end_shot(graph.time)
            self._shot, moment.start = graph.shot, graph.time
        for triplet in graph.triplets:
            pair = triplet.subject.track, triplet.object.track
            moment.pairs.setdefault(pair, {})[triplet.predicate] = triplet
        if self._ahead:
            moment.start = self._ahead[-1].end = (self._ahead[-1].time + graph.time) / 2
        self._ahead.append(moment)
        while not self._is_near(self._ahead[0], moment):
            self._judge_next()

    def finish(self, duration: float) -> list[Event]:
        """Give the events of a video of this many seconds, by start and then by score."""
        self._end_shot(duration)
        kept = (event for event in self._events if self._is_long(event, duration))
        return sorted(kept, key=lambda event: (event.start, -event.score))

    def _end_shot(self, time: float) -> None:
        if self._ahead:
            self._ahead[-1].end = max(time, self._ahead[-1].time)
        while self._ahead:
            self._judge_next()
        for key in list(self._runs):
            self._end(key)
        self._behind.clear()

    def _judge_next(self) -> None:
        now = self._ahead.popleft()
        self._behind.append(now)
        while not self._is_near(self._behind[0], now):
            self._behind.popleft()
        # Even sides, or near the video's ends the longer one would outvote a change.
        later = [each for each in self._ahead if self._is_near(now, each)][: len(self._behind) - 1]
        window = [*list(self._behind)[-1 - len(later) :], *later]

        for key, run in list(self._runs.items()):
            pair, predicate = key
            if pair not in now.pairs:  # a miss says nothing of the relation
                if now.time - run.seen_at > self.patience:
                    self._end(key)
            elif _smoothed(window, *key) < self.release * self._threshold(predicate):
                self._end(key)
            else:
                total = run.total + _score(now.pairs[pair], predicate)
                self._runs[key] = _Run(
                    run.first, run.start, now.end, now.time, total, run.frames + 1
                )
        for pair, triplets in now.pairs.items():
            for predicate, triplet in triplets.items():
                key, threshold = (pair, predicate), self._threshold(predicate)
                may_start = triplet.score >= threshold and key not in self._runs
                if may_start and _smoothed(window, *key) >= threshold:
                    self._runs[key] = _Run(triplet, now.start, now.end, now.time, triplet.score, 1)

    def _threshold(self, predicate: str) -> float:
        return self.own_thresholds.get(predicate, self.threshold)

    def _is_near(self, earlier: _Moment, later: _Moment) -> bool:
        # Samples are whole frames, so those that are meant to be 0.5 s apart may be 0.53.
        return later.time - earlier.time <= 1.1 * self.radius

    def _end(self, key: tuple[Pair, str]) -> None:
        first, start, end, _, total, frames = self._runs.pop(key)
        subject, object_ = ((each.name, each.track) for each in (first.subject, first.object))
        figures = round(start, 3), round(end, 3), round(total / frames, 6)
        event = Event(*subject, first.predicate, *object_, *figures, first.text)
        if self._is_long(event, end):  # the video lasts at least until then
            self._events.append(event)

    def _is_long(self, event: Event, duration: float) -> bool:
        return event.end - event.start >= min(self.shortest, duration / 5)


def require_threshold(threshold: float) -> float:
    if not 0 < threshold <= 1:
        raise BoxlessError(f"The threshold is {threshold}. Give a score above 0, up to 1.")
    return threshold


def _smoothed(window: list[_Moment], pair: Pair, predicate: str) -> float:
    """A median keeps the moment of a change, where a mean would blur it."""
    return median_low(_score(each.pairs[pair], predicate) for each in window if pair in each.pairs)


def _score(triplets: dict[str, Triplet], predicate: str) -> float:
    return triplets[predicate].score if predicate in triplets else 0.0
