import pytest
from scored_scenes import ELSEWHERE, LEFT, RIGHT, pair, table, vocabulary

from boxless.data.formats.action_genome import VOCABULARY
from boxless.scene_graphs.labels.propagation import labelled_training_pairs, propagate
from boxless.tables import DETECTIONS, FRAMES, PAIR_KEY, PAIRS, PARTITION, PICTURES, WEAK_LABELS


def cup_at(x, frame, **changes):
    return pair((x, 0, x + 29, 29), frame=frame, **changes)


def walk(rows, labelled=(3,), frames=range(1, 6), words=None, lone_cups=()):
    """Rows on a labelled frame are in P+ unless they say otherwise."""
    pairs, partition = (table(kind, *rows).sort_values(PAIR_KEY) for kind in (PAIRS, PARTITION))
    listed = FRAMES.from_rows(
        {"video": "v", "frame": frame, "split": "train", "labelled": frame in labelled}
        for frame in frames
    )
    detections = DETECTIONS.from_rows(
        {"video": "v", "frame": frame, "detection": 0, "class_name": "cup"}
        | {"x1": x, "y1": 0, "x2": x + 29, "y2": 29}
        for frame, x in lone_cups
    )
    matches = partition[partition.frame.isin(labelled)]
    return propagate(
        matches,
        pairs,
        detections,
        listed,
        words or vocabulary(),
        WEAK_LABELS.from_rows(),
        PICTURES.from_rows(),
    )


def positives(result):
    return result.pairs.frame[result.pairs.positive].tolist()


def test_a_label_follows_a_moving_object_both_ways():
    result = walk([cup_at(8 * frame, frame) for frame in range(1, 6)])
    assert result.pairs.offset.tolist() == [-2, -1, 0, 1, 2]
    assert result.pairs.predicates.map(list).tolist() == [["hold"]] * 5
    assert result.pairs.trust.tolist() == pytest.approx([0.008, 0.216, 1, 0.216, 0.008], rel=1e-5)


def test_it_bridges_a_frame_without_a_match_which_is_listed():
    result = walk([cup_at(0, 3), cup_at(100, 4), cup_at(0, 5)])
    assert result.pairs.frame.tolist() == [3, 5]
    assert result.exclusions.frame.tolist() == [1, 2, 4]


def test_overlap_must_pass_one_half_counting_both_edges():
    assert positives(walk([cup_at(0, 3), cup_at(10, 4), cup_at(9.9, 2)])) == [2, 3]


def test_negatives_and_other_classes_carry_nothing():
    rows = [
        cup_at(0, 3),
        cup_at(100, 3, partition="P-"),
        cup_at(100, 4),
        cup_at(0, 4, object_class="ball"),
    ]
    assert positives(walk(rows)) == [3]


def test_trust_peaks_at_the_labelled_frame_wherever_it_is():
    result = walk([cup_at(0, frame) for frame in range(1, 6)], labelled=(1,))
    assert result.pairs.trust.tolist() == pytest.approx([1, 0.216, 0.008, 0, 0], rel=1e-5)


def test_frames_that_are_passed_over_cost_no_trust():
    result = walk([cup_at(0, frame) for frame in (1, 4, 5, 8, 9)], (5,), range(1, 10))
    assert result.pairs.trust.tolist() == pytest.approx([0.008, 0.216, 1, 0.216, 0.008], rel=1e-5)


def test_each_frame_hears_from_its_nearest_labelled_one():
    rows = [
        cup_at(0, frame, predicates=["kick" if frame == 5 else "hold"]) for frame in range(1, 6)
    ]
    result = walk(rows, labelled=(1, 5))
    assert [names[0] for names in result.pairs.predicates] == ["hold"] * 3 + ["kick"] * 2


def test_the_subject_must_overlap_too_except_on_action_genome():
    rows = [cup_at(0, 3), cup_at(0, 4, subject_box=RIGHT)]
    assert positives(walk(rows, words=vocabulary(groups=VOCABULARY.groups))) == [3, 4]
    assert positives(walk(rows)) == [3]
    assert positives(walk(rows, words=vocabulary(max_subjects=2))) == [3]


def test_classes_on_which_the_matcher_abstained_are_never_negatives():
    doubt = {"object_class": "ball", "partition": "ignored"}
    rows = [
        cup_at(0, 3),
        pair(ELSEWHERE, frame=3, **doubt),
        cup_at(0, 4),
        pair(frame=4, **doubt),
        cup_at(99, 4),
    ]
    assert walk(rows).pairs.positive.tolist() == [True, True, False]
    assert labelled_training_pairs(table(PARTITION, *rows[:2])).positive.tolist() == [True]


def test_a_clip_that_is_too_short_is_dropped_with_its_reason():
    result = walk(
        [cup_at(0, 3), cup_at(0, 4)], words=vocabulary().model_copy(update={"min_clip_frames": 3})
    )
    assert result.pairs.empty
    assert result.exclusions.reason.str.contains("fewer than 3").tolist() == [
        False,
        False,
        True,
        True,
        False,
    ]


def test_no_pairs_at_all_is_ordinary():
    result = walk([])
    assert (len(result.pairs), len(result.exclusions)) == (0, 5)


def test_two_subjects_of_one_object_both_pass_a_frame_where_neither_is_seen():
    rows = [
        cup_at(x, frame, subject=subject, subject_box=box, predicates=[predicate])
        for frame, x in ((3, 0), (5, 16))
        for subject, (box, predicate) in enumerate([(LEFT, "hold"), (RIGHT, "watch")])
    ]
    assert positives(walk(rows, words=vocabulary(max_subjects=2))) == [3, 3]

    result = walk(rows, words=vocabulary(max_subjects=2), lone_cups=[(4, 8)])
    assert [names[0] for names in result.pairs.predicates] == ["hold", "watch"] * 2
    assert result.pairs.position.tolist() == [0, 0, 2, 2]
    assert "no subject" in result.exclusions.set_index("frame").reason[4]
