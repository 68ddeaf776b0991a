"""Held-out videos decide how much of a network to keep. Scripted scores stand in for networks."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from boxless.scene_graphs.training import correcting
from boxless.scene_graphs.training.correcting import Answers, choose_correction, threshold_of
from boxless.tables import FRAME_KEY, FRAMES, PAIRS, REJECTIONS, WEAK_LABELS, on_frames
from boxless.vocabulary import Vocabulary

WORDS = Vocabulary.of_triplets([("person", "falling", ""), ("person", "waving", "")])
ALONE = {"subject_class": "person", "object_class": ""}
HOLDS = [False, True, True, False, False, True]  # on the frames of each video


def dataset(videos=6, timed=True):
    rows = [
        {"video": f"v{video}", "frame": frame, "labelled": holds, "stretch": int(holds)}
        | {"outside_spans": not holds, "time": frame if timed else None}
        for video in range(videos)
        for frame, holds in enumerate(HOLDS, 1)
        if holds or timed
    ]
    frames = FRAMES.from_rows(rows)
    said = [row | ALONE | {"predicates": ["falling"]} for row in rows if row["labelled"]]
    sure = {"subject": 0, "object": 0, "subject_confidence": 1, "object_confidence": 1}
    pairs = PAIRS.from_rows(row | ALONE | sure for row in rows)
    taught = pairs[[*FRAME_KEY, "subject", "object"]].assign(positive=frames.labelled, offset=0)
    taught["predicates"] = [["falling"] if holds else [] for holds in frames.labelled]
    return Answers(frames, WEAK_LABELS.from_rows(said), REJECTIONS.from_rows()), pairs, taught


def scored(pairs, scores):
    probabilities = [np.array([scores[frame - 1], 0.01]) for frame in pairs.frame]
    return pairs.assign(probabilities=probabilities, affinity=1.0)


def chosen(monkeypatch, words, unseen, seen, videos=6):
    """The network gives the scores `seen` to the videos that it was trained on."""
    answers, pairs, taught = dataset(videos)

    def predict(trained_on, _cache, frames, _device):
        own = on_frames(pairs, frames)
        is_seen = own.video.isin(trained_on.video)
        return pd.concat([scored(own[is_seen], seen), scored(own[~is_seen], unseen)])

    monkeypatch.setattr(correcting, "predict_test_split", predict)
    cache = SimpleNamespace(pairs=pairs)
    trainer = SimpleNamespace(
        vocabulary=WORDS, trial=lambda kept, _: kept, cache=cache, device=None
    )
    return choose_correction(trainer, taught, None, answers, lambda own: scored(own, words))


FAIR = [0.02, 0.08, 0.08, 0.02, 0.05, 0.04]  # one frame of each video is out of order
PERFECT = [0.9 if holds else 0.1 for holds in HOLDS]
BACKWARDS = [0.1 if holds else 0.9 for holds in HOLDS]


def test_a_network_that_only_knows_its_own_videos_is_not_kept(monkeypatch):
    correction = chosen(monkeypatch, FAIR, unseen=BACKWARDS, seen=PERFECT)
    assert correction.shares == {"falling": 0, "waving": 0}
    assert correction.thresholds == {"falling": pytest.approx((0.04 * 0.02) ** 0.5)}


def test_a_network_that_helps_on_new_videos_is_kept_for_what_it_was_taught(monkeypatch):
    correction = chosen(monkeypatch, FAIR, unseen=PERFECT, seen=BACKWARDS)
    assert correction.shares == {"falling": 0.25, "waving": 0}  # the least that mends the order


@pytest.mark.parametrize(
    ("scores", "holds", "threshold"),
    [
        ([0.9, 0.4, 0.1], [True, True, False], 0.2),
        ([0.9, 0.4, 0.4, 0.4, 0.4, 0.1], [True, True, False, False, False, False], 0.6),
        ([0.9, 0.4], [True, True], 0.4),
        ([0.2, 0.1], [False, False], 0.22),
    ],
    ids=["apart", "tied", "only accepted", "only rejected"],
)
def test_a_threshold_has_the_best_f1(scores, holds, threshold):
    assert threshold_of(np.array(scores), np.array(holds)) == pytest.approx(threshold)


def test_in_a_partly_labelled_video_only_a_rejection_says_no():
    answers, _, _ = dataset(1, timed=False)
    assert answers.on(answers.frames).holds.all()
    rejected = REJECTIONS.from_rows([{"video": "v0", "frame": 2, "predicate": "waving", **ALONE}])
    known = Answers(answers.frames, answers.weak_labels, rejected).on(answers.frames)
    assert known.loc[~known.holds, ["frame", "predicate"]].to_numpy().tolist() == [[2, "waving"]]


def test_trials_with_nothing_to_rank_keep_the_words_and_still_set_a_threshold(monkeypatch):
    answers, pairs, taught = dataset(2, timed=False)
    monkeypatch.setattr(
        correcting, "predict_test_split", lambda *given: scored(on_frames(pairs, given[2]), PERFECT)
    )
    trainer = SimpleNamespace(vocabulary=WORDS, trial=lambda *_: None, cache=None, device=None)
    correction = choose_correction(trainer, taught, None, answers, lambda own: scored(own, FAIR))
    assert correction.shares == {"falling": 0, "waving": 0}
    assert correction.thresholds == {"falling": pytest.approx(0.04)}
