import pickle

import pytest
from annotation_files import ag_object, read, records, write_action_genome

from boxless.core.boxes import OBJECT_BOX, SUBJECT_BOX
from boxless.core.errors import BoxlessError
from boxless.data.formats.action_genome import VOCABULARY


def test_the_sample_keeps_the_stated_counts_and_lists_the_rest(shared):
    root = shared / "data/ag-sample"
    annotations = read("action_genome", root)
    assert records(annotations.summary) == [("train", 103, 491), ("test", 54, 253)]

    kept = set(records(annotations.frames, "video", "frame"))
    whole = annotations.exclusions[annotations.exclusions.label.isna()]
    dropped = set(records(whole, "video", "frame"))
    for line in (root / "annotations/frame_list.txt").read_text().split():
        video, frame = line[:-11], int(line[-10:-4])
        assert ((video, frame) in kept) != bool({(video, frame), (video, None)} & dropped)


def test_the_vocabulary_is_in_the_order_of_the_datasets_text_files(shared):
    folder = shared / "data/action-genome-metadata"
    for file, words in (("object", VOCABULARY.classes), ("relationship", VOCABULARY.predicates)):
        squeezed = [word.replace("/", "").replace("_", "") for word in words]
        assert squeezed == (folder / f"{file}_classes.txt").read_text().split()


def test_phrases_run_the_right_way():
    phrases = VOCABULARY.phrases
    assert {name for name, phrase in phrases.items() if phrase.reversed} == {
        *("above", "beneath", "in_front_of", "behind", "on_the_side_of", "have_it_on_the_back")
    }
    assert set(VOCABULARY.predicates) - set(phrases) == {
        *("looking_at", "not_looking_at", "unsure", "not_contacting", "other_relationship")
    }


@pytest.mark.parametrize(("count", "middle"), [(3, 1), (4, 2), (5, 2), (6, 2), (7, 3), (8, 4)])
def test_only_the_middle_frame_is_labelled(tmp_path, count, middle):
    write_action_genome(tmp_path, {"a.mp4": [[ag_object()]] * count})
    annotations = read("action_genome", tmp_path)
    assert annotations.frames.labelled.tolist() == [index == middle for index in range(count)]
    predicates = ["looking_at", "in_front_of", "touching", "holding"]
    assert records(annotations.weak_labels) == [
        ("a.mp4", 10 * middle + 10, 0, "person", "book", predicates)
    ]
    boxes = records(annotations.truth_train, *SUBJECT_BOX, *OBJECT_BOX)
    assert boxes == [(1, 2, 100, 200, 10, 20, 40, 60)] * count


def test_each_filter_lists_what_it_drops(tmp_path):
    good = ag_object(box=(0, 0, 16.5, 17))
    hidden = ag_object("bag", None, visible=False, attention_relationship=None)
    frames = [
        [good, hidden],
        [good, ag_object("bed", spatial_relationship=[])],
        [ag_object("box", (0, 0, 99, 16))],
        [good],
        [good],
    ]
    write_action_genome(tmp_path, {"a.mp4": frames, "b.mp4": [[good]] * 2}, {("a.mp4", 40)})
    annotations = read("action_genome", tmp_path)
    assert annotations.frames.frame.tolist() == [10, 20, 50]
    assert records(annotations.exclusions) == [
        ("a.mp4", 10, "bag", "not visible"),
        ("a.mp4", 20, "bed", "a group of predicates is empty"),
        ("a.mp4", 30, "box", "shorter side not above 16 pixels"),
        ("a.mp4", 30, None, "no usable object"),
        ("a.mp4", 40, None, "no person box"),
        ("b.mp4", None, None, "fewer than 3 usable frames"),
    ]


def test_weak_labels_do_not_depend_on_boxes(tmp_path):
    def weak_labels(name, first, second):
        frame = [ag_object("shoe", first), ag_object("bag", second), ag_object("shoe", second)]
        root = write_action_genome(tmp_path / name, {"a.mp4": [frame] * 3})
        return records(read("action_genome", root).weak_labels)

    small, large = (0, 0, 20, 20), (50, 50, 90, 90)
    assert weak_labels("a", small, large) == weak_labels("b", large, small)
    assert weak_labels("c", small, large) == weak_labels("d", small, small)


def test_an_unknown_class_is_named(tmp_path):
    write_action_genome(tmp_path, {"a.mp4": [[ag_object("sofacouch")]]})
    with pytest.raises(BoxlessError, match=r"relationship\.pkl.*'sofacouch'.*'sofa/couch'"):
        read("action_genome", tmp_path)


def test_a_pickle_of_another_shape_is_named(tmp_path):
    write_action_genome(tmp_path, {})
    (tmp_path / "annotations/person_bbox.pkl").write_bytes(pickle.dumps({"a.mp4/1.png": {}}))
    with pytest.raises(BoxlessError, match=r"person_bbox\.pkl.*'bbox' is missing"):
        read("action_genome", tmp_path)
