"""The model of words, on views and sentences that are written by hand."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from boxless.data.formats.action_genome import VOCABULARY as ACTION_GENOME
from boxless.detection.frame_proposals import FrameProposals, candidate_pairs, tabulate
from boxless.scene_graphs.settings import WordsSettings
from boxless.scene_graphs.words.model import Correction, WordsModel
from boxless.scene_graphs.words.sentences import SENTENCES, questions_of, wording
from boxless.scene_graphs.words.views import fits_of, subjects_to_view, with_neighbours
from boxless.tables import TRIPLET_KEY
from boxless.vocabulary import Vocabulary

ASKED = [("person", "falling", ""), ("person", "holding", "cup"), ("person", "using", "apple")]
WORDS = Vocabulary.of_triplets(ASKED)
SETTINGS = WordsSettings(model="any", slope=10, offset=-1, distance_weight=1)
VECTORS = pd.DataFrame(ASKED, columns=TRIPLET_KEY).assign(vector=[[0.5, 0], [0, 0.2], [0, 0]])
LEFT, RIGHT = (0, 0, 30, 40), (200, 0, 230, 40)  # each has a diagonal of 50


def frame(*things, number=1, vocabulary=WORDS):
    names, boxes = [name for name, _ in things], np.array([box for _, box in things], np.float32)
    found = names, names, np.ones(len(names), np.float32), boxes.reshape(-1, 4)
    return FrameProposals("v", number, 400, 400, *found, *candidate_pairs(names, vocabulary))


def viewed(*people, number=1):
    own = frame(*(("person", box) for box, _ in people), number=number)
    return own._replace(features=np.array([view for _, view in people], np.float16).reshape(-1, 2))


def predicted(correction=None, **learned):
    _, pairs = tabulate([frame(("person", LEFT), ("person", RIGHT), ("cup", (35, 0, 45, 10)))])
    model = WordsModel(SETTINGS, WORDS, SENTENCES.concat([VECTORS]), correction)
    views = with_neighbours([viewed((RIGHT, [1, 0]), (LEFT, [0, 1]))])
    return model.predict(pairs.assign(**learned), views).set_index(["subject", "object_class"])


def test_each_subject_is_judged_by_its_own_view_and_only_on_what_is_asked():
    said = predicted()
    assert said.probabilities[0, "cup"] == pytest.approx([0, expit(1), 0])
    assert said.probabilities[1, "cup"] == pytest.approx([0, expit(-1), 0])
    assert said.probabilities[1, ""] == pytest.approx([expit(4), 0, 0])
    # The cup is a tenth of a diagonal from one person, and 31 tenths from the other.
    assert said.affinity[[(0, "cup"), (1, "cup"), (1, "")]].tolist() == [1 / 2, 1 / 32, 1]


@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_a_correction_moves_the_words_towards_the_network(share):
    shares = {"falling": 0, "holding": share, "using": 1}
    correction = Correction(affinity_share=share, shares=shares, thresholds={})
    said = predicted(correction, probabilities=[np.full(3, 0.09)] * 4, affinity=0.125)
    assert said.probabilities[0, "cup"] == pytest.approx(
        [0, expit(1) ** (1 - share) * 0.09**share, 0]
    )
    assert said.probabilities[1, ""] == pytest.approx([expit(4), 0, 0])
    assert said.affinity[0, "cup"] == pytest.approx(0.5 / 4**share)


def test_a_model_opens_as_it_was_written(tmp_path):
    correction = Correction(affinity_share=1, shares={"falling": 0.5}, thresholds={"falling": 0.2})
    WordsModel(SETTINGS, WORDS, VECTORS, correction).write(tmp_path)
    model = WordsModel.read(tmp_path)
    assert (model.settings, model.vocabulary, model.correction) == (SETTINGS, WORDS, correction)
    assert np.stack(model.sentences.vector) == pytest.approx(np.stack(VECTORS.vector))
    assert model.floors.tolist() == [0.1, np.inf, np.inf]


def odds(frames):
    """Each subject's odds on each frame, where a view [x, 1] alone has odds of 2 ** x."""
    question = np.array([[np.log(2), 0]], np.float32)
    fits = (fits_of(each.boxes_xyxy, each, question) for each in with_neighbours(frames))
    return [np.exp(each[:, 0], dtype=float).round(3).tolist() for each in fits]


def test_a_subjects_odds_are_averaged_over_its_own_views_in_three_frames_to_either_side():
    frames = [
        viewed((LEFT, [3, 1])),
        viewed((RIGHT, [5, 1]), (LEFT, [0, 1])),
        viewed(),
        viewed((LEFT, [0, 1])),
        viewed((LEFT, [1, 1])),
    ]
    assert odds(frames) == [[3.333], [32, 3], [], [3], [1.333]]


def test_a_walking_subject_is_followed_beyond_its_own_box():
    frames = [viewed(((x, 0, x + 30, 40), [x == 0, 1])) for x in (0, 15, 30, 45)]
    assert odds(frames) == [[1.25]] * 4


def test_a_box_that_is_no_viewed_subject_fits_nothing():
    (frame,) = with_neighbours([viewed((LEFT, [1, 1]))])
    assert fits_of(np.array([RIGHT, LEFT]), frame, np.ones((1, 2))).tolist() == [[0], [2]]


def test_a_subject_with_two_boxes_is_viewed_once():
    things = ("person", LEFT), ("cup", RIGHT), ("person", (1, 0, 30, 40)), ("person", RIGHT)
    assert subjects_to_view(frame(*things)).boxes_xyxy.tolist() == [[*LEFT], [*RIGHT]]


def test_a_question_reads_as_a_sentence():
    assert [wording(question, WORDS)[0] for question in questions_of(WORDS)] == [
        "a photo of a person falling.",
        "a photo of a person holding a cup.",
        "a photo of a person using an apple.",
    ]
    reversed_ = wording(("person", "beneath", "sofa/couch"), ACTION_GENOME)
    assert reversed_ == ("a photo of a sofa or couch beneath a person.", "a photo of a person.")


def test_with_no_listed_triplet_all_are_asked_and_an_exclusive_group_sums_to_one():
    _, pairs = tabulate([frame(("person", LEFT), ("bed", RIGHT), vocabulary=ACTION_GENOME)])
    blind = SETTINGS.model_copy(update={"model": None})
    (said,) = (
        WordsModel(blind, ACTION_GENOME, SENTENCES.from_rows()).predict(pairs, []).probabilities
    )
    assert said == pytest.approx([1 / 3] * 3 + [expit(-1)] * 23)
