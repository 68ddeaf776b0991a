import pandas as pd
import pytest
from annotation_files import ag_object, read, records, write_action_genome

from boxless.core.errors import BoxlessError
from boxless.data.annotations import write_annotations
from boxless.tables import EXCLUSIONS, FRAMES, TRUTH, WEAK_LABELS
from boxless.vocabulary import Vocabulary

TRAIN = {f"train{n}.mp4": [[ag_object()]] * 3 for n in range(10)}
TEST = {f"test{n}.mp4": [[ag_object(split="test")]] * 4 for n in range(3)}


@pytest.fixture
def root(tmp_path):
    return write_action_genome(tmp_path / "ag", TRAIN | TEST)


@pytest.mark.parametrize(
    ("videos", "summary"),
    [
        (TRAIN | TEST, [("train", 10, 30), ("test", 3, 12)]),
        ({}, [("train", 0, 0), ("test", 0, 0)]),
    ],
)
def test_what_is_written_reads_back(tmp_path, videos, summary):
    annotations = read("demo", write_action_genome(tmp_path / "ag", videos), subjects=4)
    write_annotations(annotations, tmp_path)
    assert Vocabulary.read(tmp_path / "vocabulary.json").max_subjects == 4
    assert records(pd.read_csv(tmp_path / "summary.csv"), "split", "videos", "frames") == summary
    tables = {"frames": FRAMES, "weak_labels": WEAK_LABELS, "exclusions": EXCLUSIONS}
    for name, table in (tables | {"truth_train": TRUTH, "truth_test": TRUTH}).items():
        stored = table.read(tmp_path / f"{name}.parquet")
        pd.testing.assert_frame_equal(stored, getattr(annotations, name))


def test_limit_keeps_so_many_videos_a_split_and_lists_the_others(root):
    annotations = read("action_genome", root, limit=2)
    assert set(annotations.weak_labels.video) == {"train0.mp4", "train1.mp4"}
    assert set(annotations.truth_train.video) == {"train0.mp4", "train1.mp4"}
    assert set(annotations.truth_test.video) == {"test0.mp4", "test1.mp4"}
    assert set(annotations.exclusions.video) == {*TRAIN, *TEST} - set(annotations.frames.video)


def test_holdout_scores_on_training_videos_and_hides_the_test_split(root):
    annotations = read("action_genome", root, holdout=0.3)
    held_out = set(annotations.truth_test.video)
    assert records(annotations.summary) == [("train", 7, 21), ("test", 3, 9)]
    assert held_out < set(TRAIN)
    assert set(annotations.weak_labels.video) == set(TRAIN) - held_out
    assert set(annotations.truth_train.video) == set(TRAIN) - held_out
    assert set(annotations.frames.query("labelled").video) == set(TRAIN) - held_out
    assert set(annotations.exclusions.video) == set(TEST)


def test_holdout_ignores_the_files_order_and_only_grows(root, tmp_path):
    def held_out(folder, share):
        return set(read("action_genome", folder, holdout=share).truth_test.video)

    reordered = write_action_genome(tmp_path / "reordered", dict(reversed(TRAIN.items())))
    assert held_out(root, 0.3) == held_out(reordered, 0.3)
    assert set() < held_out(root, 0.01) < held_out(root, 0.3) < held_out(root, 0.99) < set(TRAIN)


def test_holdout_needs_something_left_to_train_on(tmp_path):
    write_action_genome(tmp_path, {"a.mp4": [[ag_object()]] * 3})
    with pytest.raises(BoxlessError, match="two training videos"):
        read("action_genome", tmp_path, holdout=0.5)
