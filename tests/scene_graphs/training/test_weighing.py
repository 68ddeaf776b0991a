"""Spans teach the weights of cues. The views are written by hand, one axis for each sentence."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import check_grad

from boxless.detection.frame_proposals import FrameProposals, candidate_pairs, tabulate
from boxless.metrics.timing import average_precision
from boxless.scene_graphs.settings import WordsSettings
from boxless.scene_graphs.training import weighing
from boxless.scene_graphs.training.answers import Answers
from boxless.scene_graphs.training.weighing import Examples, weighed_words
from boxless.scene_graphs.words.model import WordsModel
from boxless.scene_graphs.words.views import with_neighbours
from boxless.tables import FRAME_KEY, FRAMES, REJECTIONS, TRIPLET_KEY, WEAK_LABELS
from boxless.vocabulary import Vocabulary

ASKED = [("person", "falling", ""), *(("person", "sitting on", seat) for seat in ("bed", "chair"))]
VOCABULARY = Vocabulary.of_triplets(ASKED)
SITTING = VOCABULARY.predicates.index("sitting on")
SETTINGS = WordsSettings(model="any", slope=1, offset=-1, distance_weight=1)
SENTENCES = pd.DataFrame(ASKED, columns=TRIPLET_KEY).assign(vector=list(np.eye(3)))
WORDS = WordsModel(SETTINGS, VOCABULARY, SENTENCES)
SITS = np.arange(40) < 20


class Footage:
    """Someone sits and then falls. The seat's sentence fits throughout, as the seat is in view."""

    def __init__(self, videos, seat="bed", falling_shows=True):
        random, self.views, found = np.random.default_rng(0), {}, []
        names, boxes = ["person", seat], np.array([[0, 0, 30, 40], [0, 30, 50, 60]], np.float32)
        things = names, names, np.ones(2, np.float32), boxes, *candidate_pairs(names, VOCABULARY)
        for video in map(str, range(videos)):
            own = [FrameProposals(video, frame, 99, 99, *things) for frame in range(len(SITS))]
            views = random.normal(0, 0.3, (len(SITS), 2, 3))
            views[:, :, 1 + (seat == "chair")] += 2
            views[~SITS, :, 0] += 2 * falling_shows
            self.views[video] = [f._replace(features=v) for f, v in zip(own, views, strict=True)]
            found += own
        self.pairs = tabulate(found)[1]
        self.seated = self.pairs[self.pairs.object_class == seat]

    def viewed(self, pairs):
        return ((own, with_neighbours(self.views[name])) for name, own in pairs.groupby("video"))

    def weighed(self, words=WORDS, whole=True):
        rows = self.seated.assign(predicates=[["sitting on"]] * len(self.seated), offset=0)
        rows["positive"] = rows["labelled"] = SITS[rows.frame]
        marks = {"stretch": 1, "time": rows.frame if whole else np.nan}
        frames = rows.assign(**marks, outside_spans=~rows.labelled & whole).to_dict("records")
        labels = WEAK_LABELS.from_rows(rows[rows.labelled].to_dict("records"))
        rejected = rows[~rows.labelled].assign(predicate="sitting on").to_dict("records")
        answers = Answers(FRAMES.from_rows(frames), labels, REJECTIONS.from_rows(rejected))
        return weighed_words(words, rows, self.pairs, answers, self.viewed)

    def sitting(self, words):
        said = pd.concat(words.predict(*video) for video in self.viewed(self.seated))
        return np.stack(said.sort_values(FRAME_KEY).probabilities)[:, SITTING]

    def precision(self, words):
        return average_precision(np.tile(SITS, len(self.views)), self.sitting(words))


def test_what_tells_sitting_from_falling_on_beds_does_so_on_a_chair():
    weighed, _ = Footage(6).weighed()
    chairs = Footage(2, "chair")
    assert weighed.weights.keys() == {"sitting on"}
    assert chairs.precision(WORDS) < 0.7
    assert chairs.precision(weighed) > 0.99


def test_cues_that_are_noise_get_no_weight():
    weighed, _ = Footage(6, falling_shows=False).weighed()
    assert np.abs(weighed.weights["sitting on"].slopes).max() < 0.01


def test_a_folds_words_have_not_seen_its_videos():
    footage = Footage(6)
    _, before = footage.weighed()
    footage.views["0"] = [f._replace(features=f.features + 0.1) for f in footage.views["0"]]
    _, after = footage.weighed()
    assert [a.weights == b.weights for a, b in zip(before, after, strict=True)] == [1, 0, 0]


def test_the_words_stand_without_whole_videos_or_views():
    blind = WordsModel(SETTINGS.model_copy(update={"model": None}), VOCABULARY, SENTENCES)
    assert Footage(6).weighed(whole=False) == (WORDS, [WORDS] * 3)
    assert Footage(6).weighed(blind) == (blind, [blind] * 3)


def test_a_large_dataset_is_sampled(monkeypatch):
    monkeypatch.setattr(weighing, "MOST_CUES", 600)
    footage, counts = Footage(6), []
    viewed = footage.viewed
    footage.viewed = lambda pairs: (
        counts.append(len(pairs[FRAME_KEY].value_counts())) or viewed(pairs)
    )
    weighed, _ = footage.weighed()
    assert counts == [100]
    assert Footage(2, "chair").precision(weighed) > 0.99


def test_weights_are_stored_with_the_model(tmp_path):
    footage = Footage(6)
    weighed, _ = footage.weighed()
    weighed.write(tmp_path)
    assert footage.sitting(WordsModel.read(tmp_path)) == pytest.approx(footage.sitting(weighed))


def test_the_loss_is_the_scores_cross_entropy_and_has_its_gradient():
    log_odds, ceilings, holds = np.array([0.0, 0, 3]), np.array([0.8, 0.5, 0.9]), np.r_[1, 0, 0] > 0
    examples = Examples(np.empty((3, 0)), log_odds, ceilings, holds, np.zeros(3, int))
    assert examples.loss(np.r_[0, 0, -3])[0] == pytest.approx(-np.log(0.4 * 0.75 * 0.55))
    parts = (lambda added, part=part: examples.loss(added)[part] for part in (0, 1))
    assert check_grad(*parts, np.array([0.3, -1, 0.5])) < 1e-5
