"""An action with no object, whose pair is a subject with itself."""

import numpy as np
import pytest
import small_models as small
from annotation_files import records
from PIL import Image
from scored_scenes import CUP, LEFT, RIGHT, pair, table

from boxless.core.boxes import BOXES, SUBJECT_BOX
from boxless.detection.detector import ProposalSettings
from boxless.detection.frame_proposals import FrameProposals, candidate_pairs, tabulate
from boxless.detection.kept_proposals import frame_keys
from boxless.grounding.candidates import candidates_of
from boxless.grounding.prompts import prompt_for
from boxless.grounding.scoresheet import Scoresheet
from boxless.metrics.outside_triplets import read_triplets
from boxless.metrics.recall import evaluate, evaluate_listed
from boxless.metrics.triplet_map import triplet_map
from boxless.scene_graphs.audit.causes import missing_box
from boxless.scene_graphs.corrections.adding import added_pairs, unproposed
from boxless.scene_graphs.corrections.table import read_corrections
from boxless.scene_graphs.given_boxes import posed_pairs, true_boxes
from boxless.scene_graphs.models.storage import StoredModel
from boxless.scene_graphs.prediction.chunks import scene_graphs
from boxless.scene_graphs.prediction.events import EventFinder
from boxless.scene_graphs.prediction.samples import Sample
from boxless.scene_graphs.settings import Blueprint
from boxless.scene_graphs.training.clips import TrainingClips
from boxless.storage.kept import Store
from boxless.tables import PICTURES, PREDICTIONS, TRAINING_PAIRS, TRUTH, WEAK_LABELS
from boxless.vocabulary import Vocabulary

PAIRED = [("person", "holding", "cup"), ("person", "reading", "cup"), ("dog", "holding", "cup")]
WORDS = Vocabulary.of_triplets([*PAIRED, ("person", "falling", ""), ("person", "reading", "")])

FALL = pair(LEFT, object=0, object_class="", predicates=["falling"])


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


def test_a_matcher_is_asked_for_the_subject_and_its_score_is_the_pairs():
    pairs = tabulate([proposals(classes=["person", "person"])])[1]
    sheet = Scoresheet(candidates_of(table(WEAK_LABELS, FALL), pairs))
    (end,) = sheet.ends["v"][1]
    assert end.role == "subject"
    assert prompt_for(end.role, *end.words, WORDS) == "person that is falling."
    sheet.enter(end, 0.5, [0.25, 0.75])
    scores = records(sheet.evidence("v"), "subject", "reliability", "score", "subject_score")
    assert scores == [(0, 0.5, 0.25, None), (1, 0.5, 0.75, None)]


def test_a_lost_label_lacks_its_subject_and_no_object():
    (label,) = table(WEAK_LABELS, FALL).itertuples()
    assert missing_box(label, ["cup"]) == "the subject is missing, since no person was detected"


def test_a_correction_adds_one_box_that_is_paired_with_itself(tmp_path):
    header, row = ["video,subject,object,verdict", *SUBJECT_BOX], ["v,person,,right", *RIGHT]
    (tmp_path / "c.csv").write_text("\n".join(",".join(map(str, own)) for own in (header, row)))
    Image.new("RGB", (400, 300)).save(tmp_path / "v.png")
    pictures = PICTURES.from_rows([{"video": "v", "frame": 1, "path": str(tmp_path / "v.png")}])
    labels, (detections, pairs) = (
        table(WEAK_LABELS, FALL),
        tabulate([proposals(classes=["person"])]),
    )
    rows = unproposed(read_corrections(tmp_path / "c.csv", labels, WORDS), pairs, labels, WORDS)
    (added,) = added_pairs(rows, detections, pairs, pictures).values()
    assert (added.classes, ends(added)) == (["person", "person"], [[1, 1, ""]])


def test_an_idle_subject_is_taught_none_of_its_actions_even_without_affinity():
    cache = small.cache([[1, 1, 1]])
    cache.pairs = cache.pairs.assign(object=0, object_class="")
    rows = (
        FALL | {"video": "v0", "frame": n, "positive": n == 1, "trust": int(n < 3), "position": n}
        for n in (1, 2, 3)
    )
    settings = {"negatives_per_frame": 0, "single_frames": False}
    clips = TrainingClips(table(TRAINING_PAIRS, *rows), cache, WORDS, **settings)
    assert clips.batch([0], small.CPU)[1].rejected.tolist() == [[False] * 3, [True] * 3]


def test_recall_needs_the_subjects_box_alone(tmp_path):
    truth = table(TRUTH, FALL, FALL | {"frame": 2})
    said = {"probabilities": [0.6, 0.9, 0.1]}  # of falling, holding and reading
    predictions = table(
        PREDICTIONS, FALL | said, pair(RIGHT, RIGHT, frame=2, object_class="", **said)
    )
    ours = evaluate(predictions, truth, WORDS)
    assert set(ours.recall.query("constraint != 'semi'").recall) == {50}
    assert records(ours.by_object_class.head(2), "name", "truths") == [("cup", 0), ("", 2)]
    assert triplet_map(predictions, truth, WORDS, truth)["map"][0] == pytest.approx(600 / 11)

    header = ",".join(["video,frame,subject,predicate,object,score", *BOXES])
    (tmp_path / "p.csv").write_text(f"{header}\nv,1,person,falling,,0.5,0,0,50,100,,,,")
    theirs, _ = read_triplets([tmp_path / "p.csv"], truth, WORDS)
    assert set(evaluate_listed(theirs, truth, WORDS).recall.recall) == {50}


def test_a_true_box_is_posed_alone_too():
    (given,) = true_boxes(table(TRUTH, FALL, pair(CUP, predicates=["holding"]))).values()
    boxes, pairs = tabulate([given])
    posed = posed_pairs(pairs, boxes, WORDS, limit_subjects=False)
    assert records(posed, "subject", "object", "object_class") == [(0, 0, ""), (0, 1, "cup")]


def test_only_the_first_action_with_no_object_changes_the_key_of_a_frames_proposals(tmp_path):
    Image.new("RGB", (4, 4)).save(tmp_path / "v.png")
    pictures = PICTURES.from_rows([{"video": "v", "frame": 1, "path": str(tmp_path / "v.png")}])
    settings = ProposalSettings(detector={"backend": "pixels", "union_grid": 1}, synonyms={})

    def key(*triplets, **changes):
        words = Vocabulary.of_triplets([("person", "holding", "book"), *triplets])
        return frame_keys(
            pictures, words.model_copy(update=changes), settings, Store(tmp_path, "s")
        )

    falling, walking = ("person", "falling", ""), ("person", "walking", "")
    assert key() == key(triplets=()) == key(("person", "reading", "book"))
    assert key() != key(falling) == key(falling, walking)
