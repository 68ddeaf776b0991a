"""What is worth showing of each scene graph, and in which colours."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from boxless.scene_graphs.prediction.graphs import Entity, SceneGraph, Triplet
from boxless.vocabulary import NO_OBJECT, Vocabulary

# The first six after Okabe and Ito, for colour-blind readers. Black text reads on each.
COLOURS = (
    "#E69F00", "#56B4E9", "#2FC596", "#F0E442", "#E08FC0", "#FF7A45",
    "#FFFFFF", "#A99CFF", "#B5E07A", "#8FF0F0",
)  # fmt: skip
USUAL_PAIRS, GRAPH_PAIRS, MOST_DRAWN = 3, 6, 12  # in the overlay, on the page, and boxes alone
SURE = 0.3  # the confidence from which a box is drawn for its own sake
FAINT = 0.05  # the score under which a triplet is not shown


class Highlights(NamedTuple):
    graph: SceneGraph
    triplets: list[Triplet]  # one of each pair
    entities: list[Entity]  # their ends, or from a detector alone the surest
    colours: Mapping[int, str]  # by track


class Highlighter:
    """A highlighter sees one file's graphs in order. A track keeps its first colour."""

    def __init__(self, vocabulary: Vocabulary, threshold: float = FAINT) -> None:
        self.vocabulary, self.faint = vocabulary, min(FAINT, threshold)
        self.colours: dict[int, str] = {}
        self._rested = dict.fromkeys(COLOURS)  # the longest unused first

    def __call__(self, graph: SceneGraph, count: int | None) -> Highlights:
        """Choose the best `count` pairs or boxes, by default the overlay's usual number."""
        if self.vocabulary.predicates:
            triplets = headlines(graph, self.vocabulary, count or USUAL_PAIRS, self.faint)
            entities = _ends(triplets)
            # The page's further pairs are coloured too, whatever the overlay leaves out.
            others = _ends(pair[0] for pair in best_pairs(graph, GRAPH_PAIRS, self.faint))
        else:
            triplets, others = [], []
            entities = [e for e in graph.entities[: count or MOST_DRAWN] if e.confidence >= SURE]
        tracks = [entity.track for entity in (*entities, *others)]
        for track in sorted(tracks, key=lambda track: track not in self.colours):
            colour = self.colours.setdefault(track, next(iter(self._rested)))
            self._rested[colour] = self._rested.pop(colour)
        return Highlights(graph, triplets, entities, self.colours)

    def of_picture(self, shown: Highlights) -> Highlights:
        """Colour a detector's boxes by class, since in a picture they have no track."""
        if self.vocabulary.predicates:
            return shown
        places = {e.track: self.vocabulary.classes.index(e.name) for e in shown.entities}
        return shown._replace(colours={n: COLOURS[at % len(COLOURS)] for n, at in places.items()})


def best_pairs(graph: SceneGraph, count: int, faint: float) -> list[list[Triplet]]:
    """List the triplets of each of the best pairs, without those that score under `faint`."""
    pairs: dict[tuple[int, int], list[Triplet]] = {}
    for triplet in graph.triplets:
        if triplet.score >= faint:
            pairs.setdefault((triplet.subject.id, triplet.object.id), []).append(triplet)
    return list(pairs.values())[:count]


def dullness(vocabulary: Vocabulary) -> dict[str, int]:
    """Rank the predicates, from 0 for those that say most: "sitting on" before "unsure"."""
    places = {name: place for place, name in enumerate(vocabulary.prompt_groups)}
    return {
        name: places.get(group.name, len(places)) if name in vocabulary.phrases else len(places)
        for group in vocabulary.groups
        for name in group.predicates
    }


def headlines(
    graph: SceneGraph, vocabulary: Vocabulary, count: int, faint: float = FAINT
) -> list[Triplet]:
    """For each of the best pairs, choose the triplet that says most."""
    dull = dullness(vocabulary)
    pairs = best_pairs(graph, count, faint)
    chosen = (min(pair, key=lambda triplet: dull[triplet.predicate]) for pair in pairs)
    return sorted(chosen, key=lambda triplet: -triplet.score)


def _ends(triplets: Iterable[Triplet]) -> list[Entity]:
    ends = (end for each in triplets for end in (each.subject, each.object))
    return list(dict.fromkeys(end for end in ends if end.name != NO_OBJECT))
