"""An action with no object, whose pair is a subject with itself."""

import numpy as np
import pytest
import small_models as small

from boxless.detection.frame_proposals import FrameProposals, candidate_pairs, tabulate
from boxless.scene_graphs.models.storage import StoredModel
from boxless.scene_graphs.prediction.chunks import scene_graphs
from boxless.scene_graphs.prediction.events import EventFinder
from boxless.scene_graphs.prediction.samples import Sample
from boxless.scene_graphs.settings import Blueprint
from boxless.vocabulary import Vocabulary

PAIRED = [("person", "holding", "cup"), ("person", "reading", "cup"), ("dog", "holding", "cup")]
WORDS = Vocabulary.of_triplets([*PAIRED, ("person", "falling", ""), ("person", "reading", "")])


def proposals(frame=1, classes=("cup", "person", "dog"), vocabulary=WORDS):
    count = len(classes)
    boxes = np.array([[100 * n, 0, 100 * n + 50, 90] for n in range(count)], np.float32).reshape(
        -1, 4
    )
    found = list(classes), list(classes), np.full(count, 0.5, np.float32), boxes
    pairs = candidate_pairs(classes, vocabulary)
    return FrameProposals("v", frame, 400, 300, *found, *pairs, np.ones((count, 5), np.float16))


def ends(frame):
    return tabulate([frame])[1][["subject", "object", "object_class"]].to_numpy().tolist()


def test_only_a_class_with_such_an_action_is_paired_with_itself():
    assert WORDS.classes == ("dog", "person", "cup")
    assert ends(proposals()) == [[1, 0, "cup"], [1, 1, ""], [2, 0, "cup"]]
    usual = proposals(vocabulary=Vocabulary.of_triplets(PAIRED))
    assert ends(usual) == [[1, 0, "cup"], [2, 0, "cup"]]
    assert ends(proposals(classes=[])) == []


def test_the_triplets_are_stored(tmp_path):
    WORDS.write(tmp_path / "vocabulary.json")
    assert Vocabulary.read(tmp_path / "vocabulary.json") == WORDS


def test_each_kind_of_pair_gets_only_its_own_predicates_and_becomes_an_event():
    blueprint = Blueprint(
        recipe=small.recipe(), feature_width=5, union_channels=0, single_frames=False
    )
    model = blueprint.network(WORDS).eval()
    forward = model.forward
    model.forward = lambda batch: (out := forward(batch))._replace(
        predicate_logits=out.predicate_logits * 0 + 20, affinity_logits=None
    )
    samples = [Sample(n, n / 2, proposals(n + 1, ["cup", "person"])) for n in range(4)]
    finder = EventFinder(threshold=0.1)
    for graph in scene_graphs(samples, StoredModel(model, None), small.CPU):
        finder.add(graph)
    events = {event.text: event for event in finder.finish(2)}
    assert {text: event.score for text, event in events.items()} == pytest.approx(
        {"person falling": 0.5, "person reading": 0.5}
        | {"person holding cup": 0.25, "person reading cup": 0.25}
    )
    fall = events["person falling"]
    assert (fall.object, fall.object_track) == ("", fall.subject_track)
