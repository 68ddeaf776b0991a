"""Questions in words become models, with no dataset and no training.

No answer depends on the other questions. So each class of subject gets a model and a search of its
own, in which no class of object takes another's place.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import yaml

from boxless.core.errors import BoxlessError
from boxless.core.installation import DEFAULTS
from boxless.data.questions import split_question
from boxless.detection.detector import Detector, ProposalSettings
from boxless.scene_graphs.models.storage import StoredModel
from boxless.scene_graphs.prediction.graphs import Entity, SceneGraph
from boxless.scene_graphs.settings import WordsSettings
from boxless.scene_graphs.words.model import WordsModel
from boxless.scene_graphs.words.sentences import embed_questions
from boxless.vocabulary import NO_OBJECT, Vocabulary

MOST_QUESTIONS = 1000
UNLIMITED = 10**6  # detections in a frame


@dataclass(frozen=True)
class Asking:
    """These are some questions, with the settings under which they are answered."""

    vocabulary: Vocabulary
    detector: Detector  # of the backend `open`
    words: WordsSettings

    @classmethod
    def of(
        cls,
        questions: Iterable[str],
        detector: Detector | None = None,
        words: WordsSettings | None = None,
    ) -> Self:
        """The settings that are not given have their defaults."""
        vocabulary = Vocabulary.of_triplets(map(split_question, questions))
        if not 0 < len(vocabulary.triplets) <= MOST_QUESTIONS:
            raise BoxlessError(f'Ask 1 to {MOST_QUESTIONS} questions, as in "person holding cup".')
        defaults = yaml.safe_load(DEFAULTS.read_bytes())
        detector = detector or Detector.of(defaults["detectors"]["open"])
        own = {"max_detections": UNLIMITED, "union_grid": 0}
        words = words or WordsSettings(**defaults["words"])
        if detector.name != "open" or not words.model:
            raise BoxlessError("Questions need words.model, and detectors.open with its backend.")
        return cls(vocabulary, detector.model_copy(update=own), words)

    def models(self) -> list[StoredModel]:
        """Make a model for each class of subject."""
        questions = self.vocabulary.triplets
        sentences = embed_questions(questions, self.vocabulary, str(self.words.model))
        proposals = ProposalSettings(detector=self.detector, synonyms={})
        models = []
        for subject, own in sentences.groupby("subject_class"):
            vocabulary = Vocabulary.of_triplets(each for each in questions if each[0] == subject)
            models.append(StoredModel(None, proposals, WordsModel(self.words, vocabulary, own)))
        return models


def searched_for(asked: Vocabulary) -> Vocabulary:
    """Pair the subject with itself too, so that it is viewed whatever is asked of it."""
    (subject,) = asked.subject_classes
    return Vocabulary.of_triplets([*asked.triplets, (subject, asked.predicates[0], NO_OBJECT)])


def joined_graph(graphs: Sequence[SceneGraph]) -> SceneGraph:
    """Join the graphs that several models give one frame. No two share a track."""
    things = [(part, entity) for part, graph in enumerate(graphs) for entity in graph.entities]
    things.sort(key=lambda thing: -thing[1].confidence)
    places = {(part, entity.id): place for place, (part, entity) in enumerate(things)}

    def renumbered(part: int, entity: Entity) -> Entity:
        track = (entity.track - 1) * len(graphs) + part + 1
        return replace(entity, id=places[part, entity.id], track=track)

    triplets = [
        replace(each, subject=renumbered(part, each.subject), object=renumbered(part, each.object))
        for part, graph in enumerate(graphs)
        for each in graph.triplets
    ]
    return replace(
        graphs[0],
        entities=tuple(renumbered(*thing) for thing in things),
        triplets=tuple(sorted(triplets, key=lambda triplet: -triplet.score)),
    )
