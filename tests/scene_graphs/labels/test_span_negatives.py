"""Frames 2 to 4 lie in spans, and 3 is labelled. Frames 1 and 5 lie outside them."""

import pandas as pd
import pytest
from scored_scenes import ELSEWHERE, pair, table, vocabulary

from boxless.scene_graphs.labels.propagation import labelled_training_pairs, propagate
from boxless.scene_graphs.labels.spans import partition_with_spans
from boxless.tables import DETECTIONS, FRAMES, PAIR_KEY, PAIRS, PARTITION, PICTURES, WEAK_LABELS

HERE = (0, 0, 29, 29)
MATCHED = {"partition": "P+", "reason": "grounded"}


def listed(*, has_spans=True):
    return FRAMES.from_rows(
        {"video": "v", "frame": n, "split": "train", "labelled": n == 3}
        | {"stretch": int(has_spans and 1 < n < 5), "outside_spans": has_spans and n in (1, 5)}
        for n in range(1, 6)
    )


def taught(rows, labels, frames, shots=()):
    """The teacher's and the student's TRAINING_PAIRS."""
    pairs, partition = (table(kind, *rows).sort_values(PAIR_KEY) for kind in (PAIRS, PARTITION))
    partition = partition[partition.frame == 3]
    labels = WEAK_LABELS.from_rows(
        {"video": "v", "frame": 3, "subject_class": pairs.subject_class[0], "object_class": name}
        for name in labels
    )
    pictures = PICTURES.from_rows(
        {"video": "v", "frame": n, "shot": shot} for n, shot in enumerate(shots, 1)
    )
    student = propagate(
        partition, pairs, DETECTIONS.from_rows(), frames, vocabulary(), labels, pictures
    )
    teacher = labelled_training_pairs(partition_with_spans(partition, pairs, labels, frames))
    return teacher, student.pairs


def cups(**changes):
    return [pair(HERE, frame=n, **MATCHED | changes) for n in range(1, 6)]


def others(name, reason):
    unmatched = {"partition": "P-", "reason": reason, "predicates": []}
    return [pair(ELSEWHERE, frame=n, object=2, object_class=name, **unmatched) for n in range(1, 6)]


def negative_frames(pairs, detection):
    return sorted(pairs.frame[~pairs.positive & (pairs.object == detection)])


def test_the_same_pair_is_a_negative_outside_its_span_for_both_models():
    teacher, student = taught(cups(), ["cup"], listed())
    assert teacher.set_index("frame").positive.to_dict() == {1: False, 3: True, 5: False}
    assert student.positive.tolist() == [False, True, True, True, False]
    assert student.position.tolist() == [0, 1, 2, 3, 4]
    outside = student[~student.positive]
    assert (outside.trust == 1).all()
    assert not outside.predicates.map(len).any()


@pytest.mark.parametrize(
    ("name", "reason", "labels", "teacher_frames", "student_frames"),
    [
        ("book", "rejected", ["cup", "book"], [1, 5], [1, 5]),
        ("book", "ruled_out", ["cup", "book"], [1, 3, 5], [1, 3, 5]),
        ("book", "classes_not_labelled", ["cup"], [1, 3, 5], [1, 2, 3, 4, 5]),
        ("cup", "outscored", ["cup"], [1, 3, 5], [1, 2, 3, 4, 5]),
        ("cup", "outscored", ["cup", "cup"], [1, 5], [1, 5]),
    ],
)
def test_a_pair_that_may_hold_an_unmatched_label_is_no_negative_within_its_span(
    name, reason, labels, teacher_frames, student_frames
):
    teacher, student = taught(cups() + others(name, reason), labels, listed())
    assert negative_frames(teacher, 2) == teacher_frames
    assert negative_frames(student, 2) == student_frames


def test_nor_is_a_pair_whose_track_was_lost():
    books = others("book", "grounded")
    books[2] |= MATCHED | {"object_x1": 500, "object_x2": 600}
    _, student = taught(cups() + books, ["cup", "book"], listed())
    assert negative_frames(student, 2) == [1, 5]


def test_without_spans_a_rejected_label_s_pairs_stay_negatives_as_published():
    rows, frames = cups() + others("book", "rejected"), listed(has_spans=False)
    teacher, student = taught(rows, ["cup", "book"], frames)
    assert (negative_frames(teacher, 2), negative_frames(student, 2)) == ([3], [1, 2, 3, 4, 5])
    of_format_1 = frames.assign(stretch=float("nan"), outside_spans=None)
    pd.testing.assert_frame_equal(taught(rows, ["cup", "book"], of_format_1)[1], student)


def test_no_label_crosses_a_cut():
    _, student = taught(cups(), ["cup"], listed(has_spans=False), shots=[0, 1, 1, 1, 2])
    assert student.frame.tolist() == [2, 3, 4]
