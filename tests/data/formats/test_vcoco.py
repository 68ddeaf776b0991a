import json

import pytest
from annotation_files import read, records

from boxless.core.errors import BoxlessError
from boxless.data.formats.vcoco import PHRASES

LEFT, RIGHT, CUP = [0, 0, 10, 30], [20, 0, 30, 30], [8, 8, 12, 12]
IMAGE = {
    "file_name": "a.jpg",
    "boxes_h": [RIGHT, LEFT, RIGHT, RIGHT],
    "boxes_o": [CUP, CUP, LEFT, CUP],
    "objects": [2, 2, 1, 2],
    "actions": [0, 1, 1, 1],
}


def write_vcoco(root, trainval, test=()):
    words = {"classes": ["hold obj", "look obj"], "objects": ["background", "person", "cup"]}
    for split, images in (("trainval", trainval), ("test", test)):
        text = json.dumps({"annotations": images, **words})
        (root / f"instances_vcoco_{split}.json").write_text(text)
    return root


def test_the_sample_keeps_every_photograph_and_triplet(shared):
    root = shared / "data/v-coco"
    annotations = read("vcoco", root)
    assert records(annotations.summary) == [("train", 310, 310), ("test", 150, 150)]
    assert annotations.weak_labels.predicates.map(len).sum() == 866
    assert annotations.truth_test.predicates.map(len).sum() == 459
    assert all((root / file).is_file() for file in annotations.frames.picture_file)
    assert set(annotations.vocabulary.predicates) == set(PHRASES)


def test_triplets_merge_into_pairs_in_the_files_order(tmp_path):
    empty = {key: [] for key in IMAGE} | {"file_name": "b.jpg"}
    annotations = read("vcoco", write_vcoco(tmp_path, [IMAGE, empty]))
    assert records(
        annotations.truth_train, "frame", "subject_x1", "object_class", "predicates"
    ) == [
        (1, 20, "cup", ["hold obj", "look obj"]),
        (1, 0, "cup", ["look obj"]),
        (1, 20, "person", ["look obj"]),
    ]
    assert records(annotations.exclusions) == [("b.jpg", None, None, "no triplet")]


def test_the_official_annotations_keep_the_test_pictures_with_no_triplet(tmp_path):
    empty = [{key: [] for key in IMAGE} | {"file_name": name} for name in ("b.jpg", "c.jpg")]
    write_vcoco(tmp_path, [IMAGE, empty[0]], empty[1:])
    assert read("vcoco", tmp_path).frames.video.tolist() == ["a.jpg"]
    (tmp_path / "vcoco_test.json").touch()
    assert read("vcoco", tmp_path).frames.video.tolist() == ["a.jpg", "c.jpg"]


def test_pictures_are_found_in_cocos_own_folders(tmp_path):
    for folder in ("train2014", "val2014"):
        (tmp_path / "mscoco2014" / folder).mkdir(parents=True)
    (tmp_path / "mscoco2014/val2014/a.jpg").touch()
    frames = read("vcoco", write_vcoco(tmp_path, [IMAGE])).frames
    assert frames.picture_file.tolist() == ["mscoco2014/val2014/a.jpg"]


def test_a_photograph_in_both_splits_is_refused(tmp_path):
    with pytest.raises(BoxlessError, match=r"in both the train and test splits: a\.jpg"):
        read("vcoco", write_vcoco(tmp_path, [IMAGE], [IMAGE]))


@pytest.mark.parametrize("text", ["", "<html>", "[]", '{"annotations": []}'])
def test_another_kind_of_file_is_named(tmp_path, text):
    write_vcoco(tmp_path, [IMAGE])
    (tmp_path / "instances_vcoco_trainval.json").write_text(text)
    with pytest.raises(BoxlessError, match=r"trainval\.json cannot be read as V-COCO"):
        read("vcoco", tmp_path)
