"""One frame's scene graph, as users get it."""

from dataclasses import InitVar, dataclass, replace
from typing import Protocol

import numpy as np
import pandas as pd
from PIL import Image

from boxless.core.boxes import Floats
from boxless.core.errors import BoxlessError
from boxless.detection.frame_proposals import FrameProposals
from boxless.metrics.ranking import Candidates
from boxless.scene_graphs.prediction.tracks import Tracker
from boxless.vocabulary import NO_OBJECT, Vocabulary, sentence

MAX_TRIPLETS = 100  # of a frame: the largest K of recall
LIKELY = 0.5  # beside the best predicate of each group, a pair keeps those above this


@dataclass(frozen=True)
class Entity:
    id: int  # within its frame, the most confident first
    name: str
    confidence: float
    box: tuple[float, ...]  # x1, y1, x2, y2 in pixels of the upright picture
    track: int = 0  # the same thing in every frame of its video, from 1


@dataclass(frozen=True)
class Triplet:
    subject: Entity
    predicate: str
    object: Entity  # for a subject alone, the subject again, under the name NO_OBJECT
    score: float  # both confidences × probability × affinity
    probability: float
    affinity: float | None  # None without PALS
    text: str  # in the predicate's own direction: "chair beneath person"

    def __str__(self) -> str:
        return f"{self.text} {self.score:.2f}"


class Origin(Protocol):
    """An origin is the file and the model that a graph came from. It holds no picture."""

    video: str
    vocabulary: Vocabulary

    def draw(self, graph: "SceneGraph", top: int | None) -> Image.Image: ...


@dataclass(frozen=True)
class SceneGraph:
    """A graph holds what was found in one frame. Jupyter shows it drawn on that frame."""

    frame: int  # from 1
    time: float  # seconds
    width: int
    height: int
    entities: tuple[Entity, ...]
    triplets: tuple[Triplet, ...]  # the best first
    shot: int = 0  # the number of cuts before it
    origin: InitVar[Origin | None] = None  # no field, so that `asdict` gives what JSON can hold

    def __post_init__(self, origin: Origin | None) -> None:
        vars(self)["origin"] = origin

    def draw(self, top: int | None = None) -> Image.Image:
        """Draw the best `top` pairs on the frame: by default 3, or 12 boxes of a detector alone."""
        return origin_of(self).draw(self, top)

    def _repr_png_(self) -> bytes | None:
        return self.draw()._repr_png_() if vars(self)["origin"] else None


def origin_of(graph: SceneGraph) -> Origin:
    if (origin := vars(graph)["origin"]) is None:
        raise BoxlessError("This graph has no file. Give one that `Predictor.predict` made.")
    return origin


def graph_of(
    found: FrameProposals, time: float, shot: int, tracker: Tracker, ranked: "RankedTriplets | None"
) -> SceneGraph:
    """Make the graph of the next frame that `tracker` follows."""
    boxes = found.boxes_xyxy.astype(np.float64).round(2).tolist()
    tracks = tracker.follow(time, found, shot)
    rows = zip(found.classes, found.confidences.tolist(), boxes, tracks, strict=True)
    entities = tuple(
        Entity(index, name, shortened(confidence), tuple(box), track)
        for index, (name, confidence, box, track) in enumerate(rows)
    )
    triplets = ranked.of_frame(found.frame, entities) if ranked else ()
    size = found.width, found.height
    return SceneGraph(found.frame, round(time, 4), *size, entities, triplets, shot)


class RankedTriplets:
    """The triplets of some frames' PREDICTIONS are scored as the evaluator scores them.

    Beside a frame's best, it keeps all that score above their `floors` [predicates].
    """

    def __init__(
        self, predictions: pd.DataFrame, vocabulary: Vocabulary, floors: Floats | None = None
    ) -> None:
        candidates = Candidates.of(predictions, vocabulary)
        probabilities, scores = candidates.probabilities, candidates.scores()
        is_above = scores > (np.inf if floors is None else floors)
        is_kept = candidates.allowed("with") | (probabilities > LIKELY) | is_above
        is_kept &= candidates.allowed("no") & (probabilities > 0)
        pair, predicate = kept = is_kept.nonzero()
        rows = candidates.pairs[["frame", "subject", "object", "affinity"]].iloc[pair]
        rows = rows.assign(predicate=predicate, probability=probabilities[kept], score=scores[kept])
        order = np.argsort(-scores[kept], kind="stable")
        is_best = rows.iloc[order].groupby("frame").cumcount().to_numpy() < MAX_TRIPLETS
        self._rows = rows.to_numpy(np.float64)[order[is_best | is_above[kept][order]]]
        self._predicates = vocabulary.predicates
        self._phrases = list(vocabulary.wordings.values())

    def of_frame(self, frame: int, entities: tuple[Entity, ...]) -> tuple[Triplet, ...]:
        triplets = []
        for row in self._rows[self._rows[:, 0] == frame].tolist():
            _, subject, object_, affinity, predicate, probability, score = row
            ends = entities[int(subject)], entities[int(object_)]
            if subject == object_:
                ends = ends[0], replace(ends[0], name=NO_OBJECT)
            phrase = self._phrases[int(predicate)]
            first, last = ends[::-1] if phrase.reversed else ends
            triplets.append(
                Triplet(
                    subject=ends[0],
                    predicate=self._predicates[int(predicate)],
                    object=ends[1],
                    score=shortened(score),
                    probability=shortened(probability),
                    affinity=None if np.isnan(affinity) else shortened(affinity),
                    text=sentence(first.name, phrase.text, last.name),
                )
            )
        return tuple(triplets)


def shortened(value: float) -> float:
    """With six significant digits, small scores keep their order and files stay readable."""
    return float(f"{value:.6g}")
