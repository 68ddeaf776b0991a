"""Videos with spans are listed from end to end. Each has 10 frames a second, and lasts 12 s."""

import pytest
from annotation_files import read, records
from video_files import grey_ramp, write_video

from boxless.core.boxes import BOXES
from boxless.core.errors import BoxlessError
from boxless.data.media.decoding import sample_frames

HEADER = "video,subject,predicate,object,start,end"
OUTSIDE_2_TO_9 = [5, 15, 95, 105, 115]


@pytest.fixture(scope="module")
def read_text(tmp_path_factory):
    folder = tmp_path_factory.mktemp("media")
    write_video(folder / "a.mp4", grey_ramp(120))
    write_video(folder / "b.mp4", grey_ramp(120)[::-1])

    def read_labels(*lines, **options):
        (folder / "labels.csv").write_text("\n".join(lines), encoding="utf-8")
        return read("table", folder, **options)

    read_labels.folder = folder
    return read_labels


def outside(found):
    return records(found.frames[found.frames.outside_spans], "video", "frame")


def test_a_test_video_has_the_frames_that_predict_samples_and_its_true_spans(read_text):
    rows = ["a,person,holding,cup,1,12.8,test", "a,person,on,chair,,,", "a,person,tapping,cup,3,3,"]
    found = read_text(f"{HEADER},split", *rows, rows[0], "b,person,holding,cup,1,2,train")
    sampled = [(f.number, f.time, 12) for f in sample_frames(read_text.folder / "a.mp4", 0.5)]
    assert records(found.frames.query("split == 'test'"), "frame", "time", "duration") == sampled
    assert records(found.true_spans) == [
        ("a.mp4", "person", "on", "chair", 0, 12),
        ("a.mp4", "person", "holding", "cup", 1, 12),
    ]
    assert found.exclusions.label.tolist() == ["person tapping cup"]


def test_a_held_out_video_is_listed_as_a_test_video_and_keeps_its_boxed_frame(read_text):
    rows = [f"{video},person,holding,cup,2,9,3.2,1,1,9,9,2,2,8,8" for video in "ab"]
    found = read_text(f"{HEADER},time,{','.join(BOXES)}", *rows, holdout=0.5)
    [video], held = found.true_spans.video, found.frames.query("split == 'test'")
    assert records(held, "video", "frame") == [(video, n) for n in sorted([33, *range(1, 120, 5)])]
    assert records(found.truth_test, "video", "frame") == [(video, 33)]
    assert not (held.labelled | held.outside_spans).any()


def test_the_time_outside_spans_has_a_frame_a_second_but_none_in_a_tiny_gap(read_text):
    found = read_text(HEADER, "a,person,holding,cup,2,5", "a,person,holding,cup,5.3,9")
    assert outside(found) == [("a.mp4", frame) for frame in OUTSIDE_2_TO_9]
    assert found.seconds_outside_spans == pytest.approx(5.3)


def test_no_time_near_a_moment_or_under_a_whole_clip_s_label_is_outside(read_text):
    rows = ["a,person,holding,cup,0,1", "a,person,tapping,cup,3,3"]
    found = read_text(HEADER, *rows, "b,person,holding,cup,0,1", "b,person,on,chair,,")
    assert outside(found) == [("a.mp4", frame) for frame in (82, 93, 104, 115)]


def test_only_the_chosen_classes_have_spans(read_text):
    rows = ["a,person,holding,cup,2,9,", "a,person,reading,book,9,12,"]
    tests = [row.replace("a,", "b,", 1) + "test" for row in rows]
    found = read_text(f"{HEADER},split", *rows, *tests, classes=["cup"])
    assert outside(found) == [("a.mp4", frame) for frame in OUTSIDE_2_TO_9]
    assert found.true_spans.object_class.tolist() == ["cup"]


@pytest.mark.parametrize(("yes", "no"), [("yes", ""), (" TRUE ", "False"), ("1", "0"), ("x", "-")])
def test_a_partly_labelled_video_has_no_time_outside_its_spans(read_text, yes, no):
    rows = [f"a,p,holding,cup,2,4,{yes}", "a,p,holding,cup,4,9,", f"b,p,holding,cup,2,9,{no}"]
    found = read_text(f"{HEADER},Partly labelled", *rows)
    assert outside(found) == [("b.mp4", frame) for frame in OUTSIDE_2_TO_9]


def test_the_setting_marks_every_training_video_and_the_column_a_test_video_too(read_text):
    lines = [f"{HEADER},split,partly_labelled", "a,p,on,cup,2,9,,", "b,p,on,cup,2,9,test,"]
    found = read_text(*lines, partly_labelled=True)
    assert (outside(found), found.seconds_outside_spans, len(found.true_spans)) == ([], 0, 1)
    found = read_text(*lines[:2], f"{lines[2]}yes")
    assert found.true_spans.empty
    assert found.frames.query("split == 'test'").duration.isna().all()
    assert "timing is not scored" in found.exclusions.reason.item()
    with pytest.raises(BoxlessError, match="row 3: partly_labelled is 'half'"):
        read_text(*lines[:2], f"{lines[2]}half")
