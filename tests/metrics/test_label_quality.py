import pandas as pd
import pytest
from scored_scenes import ELSEWHERE, RIGHT, pair, table, vocabulary

from boxless.core.errors import BoxlessError
from boxless.data.formats.action_genome import VOCABULARY
from boxless.metrics.affinity import affinity_histogram
from boxless.metrics.matching import true_pairs
from boxless.scene_graphs.audit.sweep import quality_beside_class
from boxless.tables import PAIRS, PARTITION, PREDICTIONS, TRUTH, WEAK_LABELS

LABELLED = table(WEAK_LABELS, pair(), pair(frame=2))


def audit(partition, truth, **words):
    tables = table(PARTITION, *partition), LABELLED, table(TRUTH, *truth)
    return quality_beside_class(*tables, vocabulary(**words), "layout").iloc[-1]


def test_matches_are_row_positions_whatever_the_index():
    others = [pair(ELSEWHERE), pair(object_class="ball"), pair(frame=2), pair(video="w")]
    pairs = table(PAIRS, *others, pair(subject_box=RIGHT), pair()).set_axis(range(9, 3, -1))
    truth = table(TRUTH, pair(frame=3), pair()).set_axis([7, 7])
    assert true_pairs(pairs, truth, check_subject=False).to_numpy().tolist() == [[4, 1], [5, 1]]
    assert true_pairs(pairs, truth, check_subject=True).to_numpy().tolist() == [[5, 1]]


def test_duplicates_raise_only_the_published_recall():
    unmatched = [pair(object_class="ball", partition=name) for name in ("P-", "ignored")]
    partition = [pair(), pair(), pair(), pair(ELSEWHERE), *unmatched]
    row = audit(partition, [pair(), pair(object_class="ball"), pair(frame=3)])
    assert (row.matches, row.true_positives, row.precision) == (4, 3, 0.75)
    assert (row.recall, row.recall_published, row.f1) == (0.5, 1.5, 0.6)


@pytest.mark.parametrize("subjects", [1, 2])
def test_a_bystander_is_wrong_whatever_the_limit_on_subjects(subjects):
    assert audit([pair(subject_box=RIGHT)], [pair()], max_subjects=subjects).precision == 0


@pytest.mark.parametrize(("subjects", "precision"), [(1, 1), (2, 0)])
def test_action_genomes_own_protocol_judges_the_object_alone(subjects, precision):
    words = {"groups": VOCABULARY.groups, "max_subjects": subjects}
    assert audit([pair(subject_box=RIGHT)], [pair()], **words).precision == precision


def test_a_truth_without_subjects_boxes_judges_the_object_alone():
    assert audit([pair()], [pair(subject_box=[None] * 4)]).precision == 1


def test_unboxed_frames_are_left_out_of_precision():
    row = audit([pair(), pair(frame=2)], [pair()])
    assert (row.matches, row.checked_matches, row.precision) == (2, 1, 1)


def test_without_truth_only_matches_are_counted():
    assert audit([pair()], []).dropna().to_dict() == {"matcher": "layout", "matches": 1}


def test_without_matches_precision_is_empty():
    row = audit([], [pair()])
    assert pd.isna(row.precision)
    assert (row.matches, row.recall, row.f1) == (0, 0, 0)


def test_the_histogram_counts_each_pair_of_an_annotated_frame_once():
    rows = pair(affinity=1), pair(ELSEWHERE, affinity=0), pair(frame=9, affinity=0.5)
    counts = affinity_histogram(
        table(PREDICTIONS, *rows), table(TRUTH, *rows[:1] * 2), vocabulary()
    )
    assert counts.interacting.tolist() == [0] * 19 + [1]
    assert counts.other.tolist() == [1] + [0] * 19


def test_the_histogram_needs_affinity_but_not_pairs():
    truth = table(TRUTH, pair())
    assert affinity_histogram(table(PREDICTIONS), truth, vocabulary()).other.tolist() == [0] * 20
    with pytest.raises(BoxlessError, match="without PALS"):
        affinity_histogram(table(PREDICTIONS, pair()), truth, vocabulary())
