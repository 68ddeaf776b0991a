"""`limit`, `holdout` and `classes`, on the same photographs as triplets and as image labels."""

from functools import partial

import pytest
from annotation_files import read, records
from PIL import Image

from boxless.core.errors import BoxlessError

TRAIN = {f"train{n}.png": [["cup"], ["tea pot"], ["cup", "ball"]][n % 3] for n in range(9)}
TEST = {"test0.png": ["cup", "ball"], "test1.png": ["ball"], "test2.png": ["tea pot", "kite"]}
LAYOUTS = {
    "table": (
        "video,split,object,subject,predicate,subject_x1,subject_y1,subject_x2,subject_y2,"
        "object_x1,object_y1,object_x2,object_y2",
        "person,holding,1,1,9,9,10,10,20,20",
    ),
    "image_table": ("image,split,class,x1,y1,x2,y2", "10,10,20,20"),
}


@pytest.fixture(scope="module")
def readers(tmp_path_factory):
    found = {}
    for format, (header, rest) in LAYOUTS.items():
        root, rows = tmp_path_factory.mktemp(format), [header]
        for split, pictures in {"train": TRAIN, "test": TEST}.items():
            for name, classes in pictures.items():
                Image.new("L", (32, 32), len(rows)).save(root / name)
                rows += [f"{name},{split},{each},{rest}" for each in classes]
        (root / "labels.csv").write_text("\n".join(rows))
        found[format] = partial(read, format, root)
    return found


@pytest.fixture(params=LAYOUTS)
def reader(request, readers):
    return readers[request.param]


def kept(found, split):
    return set(found.frames.video[found.frames.split == split])


def outcome(found):
    labels = found.weak_labels, found.truth_train, found.truth_test
    return (
        records(found.frames, "video", "split", "labelled"),
        [sorted(records(rows, "video", "object_class")) for rows in labels],
        records(found.exclusions, "video", "label", "reason"),
        found.vocabulary.object_classes,
    )


@pytest.mark.parametrize(
    "settings",
    [{}, {"holdout": 0.3}, {"classes": ["cup"]}, {"classes": ["ball", "cup"], "holdout": 0.5}],
)
def test_both_kinds_keep_and_list_the_same(readers, settings):
    triplets, pictures = (outcome(reader(**settings)) for reader in readers.values())
    assert triplets == pictures


def test_limit_keeps_so_many_a_split_and_lists_the_rest(reader):
    """Which ones differs: triplets go by name, and pictures by a hash of it."""
    found = reader(limit=2)
    assert records(found.summary) == [("train", 2, 2), ("test", 2, 2)]
    assert set(found.weak_labels.video) == kept(found, "train") < kept(reader(limit=3), "train")
    assert set(found.truth_test.video) == kept(found, "test")
    assert set(found.exclusions.video) == {*TRAIN, *TEST} - set(found.frames.video)
    assert set(found.exclusions.reason) == {"past the limit of 2 a split"}


def test_holdout_scores_on_training_pictures_whose_labels_it_hides(reader):
    found = reader(holdout=0.3)
    assert len(held_out := kept(found, "test")) == 3
    assert set(found.truth_test.video) == held_out
    assert set(found.weak_labels.video) == kept(found, "train") == TRAIN.keys() - held_out
    assert set(found.exclusions.video) == set(TEST)


def test_classes_keep_their_labels_and_the_pictures_that_hold_one(reader):
    found = reader(classes=["Ball"])
    assert set(found.frames.video) == {name for name, c in (TRAIN | TEST).items() if "ball" in c}
    assert {*found.weak_labels.object_class, *found.truth_test.object_class} == {"ball"}
    whole = found.exclusions.label.isna()
    assert set(found.exclusions.video[whole]) == {*TRAIN, *TEST} - set(found.frames.video)
    assert found.exclusions.label[~whole].tolist() == ["cup"] * 4
    assert len(kept(reader(classes=["Tea-Pot"]), "train")) == 3


def test_classes_act_first_and_limit_last(reader):
    settings = {"classes": ["cup"], "holdout": 0.5}
    whole, limited = reader(**settings), reader(**settings, limit=2)
    assert records(whole.summary) == [("train", 3, 3), ("test", 3, 3)]
    assert records(limited.summary) == [("train", 2, 2), ("test", 2, 2)]
    assert all(kept(limited, split) < kept(whole, split) for split in ("train", "test"))


@pytest.mark.parametrize(
    ("name", "message"), [("cups", "Did you mean 'cup'"), ("kite", "No training image holds: kite")]
)
def test_a_class_that_cannot_be_learned_is_refused(reader, name, message):
    with pytest.raises(BoxlessError, match=message):
        reader(classes=[name])
