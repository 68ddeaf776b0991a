import numpy as np
import pytest
from scored_scenes import pair, table, vocabulary

from boxless.config.configuration import Config
from boxless.grounding.evidence import labelled_frames
from boxless.grounding.pair_layout import LAYOUT_FEATURES, layout_features
from boxless.tables import LABEL_KEY, PAIRS, PICTURES, WEAK_LABELS

SIZE = {"width": 640, "height": 480}
PLACES = {"hold": (50, 40), "kick": (50, 130)}  # from the subject's corner


def evidence_of(labels, pairs, **changes):
    settings = Config.load().matcher("layout").model_copy(update=changes)
    return settings.evidence(labelled_frames(labels, pairs, PICTURES.from_rows(), vocabulary()))


@pytest.mark.parametrize("seed", [0, 1])
def test_it_learns_where_each_predicates_object_lies_from_labels_alone(seed):
    random = np.random.default_rng(seed)
    labels, pairs = [], []
    for frame in range(80):
        predicate, corner = list(PLACES)[frame % 2], random.uniform(50, 300, 2)
        places = [
            corner + PLACES[predicate] + random.normal(0, 3, 2),
            *random.uniform(0, 450, (8, 2)),
        ]
        labels.append(pair(frame=frame, predicates=[predicate]))
        for number, place in enumerate(places):
            boxes = (*place, *place + 20), (*corner, *corner + np.array([60, 150]))
            name = "cup" if number < 4 else "ball"
            pairs.append(pair(*boxes, frame=frame, object=number + 1, object_class=name, **SIZE))
    evidence = evidence_of(table(WEAK_LABELS, *labels), table(PAIRS, *pairs))
    best = evidence.loc[evidence.groupby(LABEL_KEY).score.idxmax()]
    assert (best.object == 1).mean() > 0.95
    assert best.reliability.median() > 0.9


def test_identical_candidates_are_unreliable_unless_there_are_as_many_labels():
    pairs = table(PAIRS, *(pair(frame=frame, **SIZE) for frame in (1, 2) for _ in range(4)))
    evidence = evidence_of(table(WEAK_LABELS, pair(frame=1), *[pair(frame=2)] * 4), pairs)
    assert evidence.groupby("frame").reliability.mean().tolist() == pytest.approx([0.25, 1])


def test_doubted_candidates_and_small_subjects_lose_odds():
    rows = [
        pair(object_confidence=0.8),
        pair(object_confidence=0.4),
        pair(subject_box=(0, 0, 25, 100), subject=9, object_confidence=0.8),
        pair(object_class="ball", object_confidence=0.3),  # as sure as any ball
    ]
    pairs = table(PAIRS, *(row | SIZE for row in rows))
    labels = table(WEAK_LABELS, pair(), pair(object_class="ball"))
    plain, weighed = (
        evidence_of(labels, pairs, steps=2, **weights).set_index("object").score.sort_index()
        for weights in ({}, {"confidence_weight": 2, "size_weight": 3})
    )
    odds = (weighed / (1 - weighed)) / (plain / (1 - plain))
    assert odds.tolist() == pytest.approx([1, 1 / 4, 1 / 8, 1], rel=1e-4)


def test_layout_features_are_finite_for_empty_boxes_and_the_same_in_a_mirror():
    rows = [
        pair((60, 40, 80, 60), (0, 0, 50, 100)),
        pair((560, 40, 580, 60), (590, 0, 640, 100)),
        pair((5, 5, 5, 5), (5, 5, 5, 5)),
    ]
    features = layout_features(table(PAIRS, *(row | SIZE for row in rows)))
    assert features.shape == (3, LAYOUT_FEATURES)
    assert np.isfinite(features).all()
    np.testing.assert_allclose(features[0], features[1], atol=1e-5)
