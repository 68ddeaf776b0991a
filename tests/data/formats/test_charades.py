"""The release's layout, with drawn videos of 10 frames a second that last 12 s."""

import pandas as pd
import pytest
from annotation_files import read, records
from video_files import grey_ramp, write_video

from boxless.core.errors import BoxlessError
from boxless.data.formats.action_genome import OBJECT_CLASSES
from boxless.data.formats.charades_spans import CLASSES

HEADER = "id,subject,scene,quality,relevance,verified,script,objects,descriptions,actions,length"


def release(root, train, test):
    for folder in ("Charades", "Charades_v1_480"):
        (root / folder).mkdir()
    for turn, (split, videos) in enumerate({"train": train, "test": test}.items()):
        rows = [f'{name},S,Hall,,,Yes,"Sits, eats.",cup,,{own},12' for name, own in videos.items()]
        (root / f"Charades/Charades_v1_{split}.csv").write_text("\n".join([HEADER, *rows]))
        for name in videos:
            write_video(root / f"Charades_v1_480/{name}.mp4", grey_ramp(120)[:: 1 - 2 * turn])
    return root


def test_each_class_has_its_own_words_and_action_genome_s_object():
    classes = pd.read_csv(CLASSES, comment="#")
    assert classes["class"].tolist() == [f"c{number:03d}" for number in range(157)]
    assert set(classes.object.dropna()) == {*OBJECT_CLASSES, "hands", "hair"}
    assert not classes.duplicated(["predicate", "object"]).any()


def test_actions_become_labels_and_true_spans_and_faulty_ones_are_listed(tmp_path):
    faulty = "c059 9.00 3.00;c149 12.50 14.00"
    train = {"00001": f"c107 0.00 4.00;c149 0.00 2.00;c106 2.00 4.00;{faulty}", "IDLE1": ""}
    found = read("charades", release(tmp_path, train, {"1E500": "c059 3.00 13.40", "IDLE2": ""}))
    assert records(found.weak_labels, "video", "frame", "object_class", "predicates") == [
        ("00001.mp4", 10, "cup/glass/bottle", ["holding"]),
        ("00001.mp4", 10, "", ["laughing"]),
        ("00001.mp4", 30, "cup/glass/bottle", ["holding", "drinking from"]),
    ]
    assert records(found.true_spans) == [("1E500.mp4", "person", "sitting on", "chair", 3, 12)]
    assert records(found.exclusions, "label", "reason") == [
        ("person sitting on chair", "its span does not end after it starts"),
        ("person laughing", "its span starts after the video's end"),
    ]
    assert len(found.vocabulary.triplets) == 157
    assert found.frames.groupby("video").size().tolist() == [12] * 4
    assert found.frames.groupby("video").outside_spans.sum().tolist() == [8, 0, 12, 0]
    assert (found.frames.video_file == "Charades_v1_480/" + found.frames.video).all()


def test_a_missing_video_is_left_to_extraction(tmp_path):
    release(tmp_path, {"A": "c059 1 5", "B": "c059 1 5"}, {})
    (tmp_path / "Charades_v1_480/B.mp4").unlink()
    assert read("charades", tmp_path).frames.query("video == 'B.mp4'").frame.tolist() == [1]


def test_an_unknown_class_is_named_with_its_file(tmp_path):
    with pytest.raises(BoxlessError, match=r"v1_train\.csv cannot be read.*'c157' is unknown"):
        read("charades", release(tmp_path, {"A": "c157 1 5"}, {}))
