"""Labels with a start and an end. The video has 10 frames a second, and lasts 12 s."""

import shutil

import numpy as np
import pytest
from annotation_files import read, records
from hypothesis import given, settings
from hypothesis import strategies as st
from scored_scenes import pair, table
from video_files import grey_ramp, write_video

from boxless.core.boxes import BOXES
from boxless.core.errors import BoxlessError
from boxless.data.media.pictures import write_picture
from boxless.data.sheets.spans import MOST_MATCHED
from boxless.scene_graphs.labels.partition import partition_by_class
from boxless.scene_graphs.labels.propagation import propagate
from boxless.storage.tables import DETECTIONS, PAIRS

HEADER = "video,subject,predicate,object,start,end"
CLEAN = f"{HEADER}\na.mp4,person,holding,cup,1,7\na.mp4,person,drinking from,cup,4.5,9\n"


@pytest.fixture(scope="module")
def read_text(tmp_path_factory):
    folder = tmp_path_factory.mktemp("media")
    shutil.copy(write_video(folder / "a.mp4", grey_ramp(120)), folder / "b.mp4")
    write_video(folder / "long.mp4", grey_ramp(300), rate=1)
    write_picture(np.zeros((40, 40, 3), np.uint8), folder / "photo.png")
    (folder / "corrupt.mp4").write_text("Not found")

    def read_labels(*lines, **options):
        (folder / "labels.csv").write_text("\n".join(lines), encoding="utf-8")
        return read("table", folder, **options)

    return read_labels


def taught(found):
    """The predicates that each frame is trained on, where nothing moves and all is detected."""
    rows = (
        pair(video=video, frame=frame, subject_class="person", object_class=name, object=1 + place)
        for video, frame in records(found.frames, "video", "frame")
        for place, name in enumerate(found.vocabulary.object_classes)
    )
    pairs = table(PAIRS, *rows)
    partition = partition_by_class(pairs, found.weak_labels).pairs
    result = propagate(partition, pairs, DETECTIONS.from_rows(), found.frames, found.vocabulary)
    positive = result.pairs[result.pairs.positive].explode("predicates")
    return positive.groupby("frame").predicates.agg(set).to_dict()


def test_overlapping_spans_share_frames(read_text):
    found = read_text(CLEAN)
    assert records(found.weak_labels, "frame", "label", "predicates") == [
        (19, 0, ["holding"]),
        (36, 0, ["holding"]),
        (58, 0, ["holding", "drinking from"]),
        (80, 0, ["drinking from"]),
    ]
    assert found.frames.frame.between(11, 90).all()
    assert len(found.frames) > 3 * len(found.weak_labels)


@settings(max_examples=12)
@given(st.lists(st.tuples(st.integers(0, 110), st.integers(1, 60)), min_size=1, max_size=4))
def test_each_frame_is_taught_the_spans_that_it_is_in_and_no_others(read_text, drawn):
    spans = {f"p{n}": (start, min(start + size, 120)) for n, (start, size) in enumerate(drawn)}
    rows = [f"a,person,{name},cup,{start / 10},{end / 10}" for name, (start, end) in spans.items()]
    found = read_text(HEADER, *rows)
    expected = {
        frame: {name for name, (start, end) in spans.items() if start <= frame - 1 < end}
        for frame in found.frames.frame
    }
    assert taught(found) == expected
    assert set().union(*expected.values()) == set(spans)


def test_a_moment_gets_the_spans_around_it_and_is_not_carried_into_others(read_text):
    rows = ["a,person,holding,cup,2,5,", "a,person,near,cup,,,1.8", "a,person,lifting,cup,,,3"]
    found = taught(read_text(f"{HEADER},time", *rows))
    assert found[19] == found[4] == {"near"}
    assert found[31] == {"holding", "lifting"}
    assert all(("holding" in names) == (21 <= frame <= 50) for frame, names in found.items())


def test_a_stretch_whose_class_is_left_out_is_taught_nothing(read_text):
    rows = ["a,person,holding,cup,0,3", "a,person,reading,book,3,6"]
    assert max(taught(read_text(HEADER, *rows, classes=["cup"]))) <= 30


def test_a_video_without_spans_is_read_as_ever(read_text):
    plain = read_text("video,subject,predicate,object,time", "b,person,holding,cup,3")
    mixed = read_text(f"{HEADER},time", "a,person,holding,cup,1,2,", "b,person,holding,cup,,,3")
    assert records(mixed.frames.query("video == 'b.mp4'")) == records(plain.frames)


def test_a_lone_start_beside_a_time_is_still_a_note(read_text, caplog):
    found = read_text("video,subject,predicate,object,time,start,ending", "a,a,b,c,3,early,sad")
    assert found.weak_labels.frame.tolist() == [31]
    assert "not used: start, ending" in caplog.text


@pytest.mark.parametrize(
    ("span", "frames"), [("0,0", [1]), ("3.01,3.05", [31]), ("11,13", [115]), ("12,12", [120])]
)
def test_the_shortest_span_and_a_rounded_end_have_a_frame(read_text, span, frames):
    assert read_text(HEADER, f"a,a,b,c,{span}").weak_labels.frame.tolist() == frames


def test_a_long_span_has_few_labelled_frames_all_along_it(read_text):
    frames = read_text(HEADER, "long,a,b,c,0,5:00").weak_labels.frame
    assert len(frames) == MOST_MATCHED
    assert np.diff([0, *frames, 300]).max() <= 10


def test_boxes_are_true_of_their_moment_alone(read_text):
    found = read_text(f"{HEADER},time,{','.join(BOXES)}", "a,a,b,c,0,6,1.5,1,1,9,9,2,2,8,8")
    assert found.weak_labels.frame.tolist() == [16, 30, 50]
    assert found.truth_train.frame.tolist() == [16]
    assert found.exclusions.empty


def test_a_corrupt_video_is_left_to_extraction(read_text):
    assert records(read_text(HEADER, "corrupt,a,b,c,1,5").frames, "frame") == [(1,)]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace("4.5", "4,5"),
        CLEAN.replace("start,end", "Start (s),END [sec]"),
        CLEAN.replace(",1,7", ",0:01,00:00:07").replace("4.5,9", "0:04.5,9 s"),
        CLEAN + CLEAN,
    ],
    ids=range(4),
)
def test_spans_as_people_type_them_equal_the_clean_ones(read_text, text):
    clean, messy = read_text(CLEAN), read_text(text)
    assert records(messy.frames) == records(clean.frames)
    assert records(messy.weak_labels) == records(clean.weak_labels)


@pytest.mark.parametrize(
    ("columns", "row", "message"),
    [
        ("", "a,a,b,c,1,", "it has no end"),
        ("", "a,a,b,c,,1", "it has no start"),
        ("", "a,a,b,c,5,2", "ends at 2 s, before its start at 5 s"),
        ("", "a,a,b,c,soon,2", "the start 'soon' is not of the form"),
        ("", "a,a,b,c,12.5,13", r"the start is 12\.5 s, but a ends at 12\.00 s"),
        ("", "a,a,b,c,0,00:07:00", "the end is 420 s.*spreadsheet may have"),
        ("", "photo,a,b,c,0,2", "is a picture"),
        (",time", "a,a,b,c,1,2,5", "outside its span"),
        (",frame", "a,a,b,c,1,2,5", "outside its span"),
        (f",{','.join(BOXES)}", "a,a,b,c,1,2,1,1,9,9,2,2,8,8", "one moment of a span"),
    ],
    ids=range(10),
)
def test_a_faulty_span_is_named_with_its_cause(read_text, columns, row, message):
    with pytest.raises(BoxlessError, match=rf"labels\.csv, row 2: .*{message}"):
        read_text(HEADER + columns, row)


@pytest.mark.parametrize("columns", ["start", "start,stop", "start_frame,end_frame"])
def test_a_span_under_other_names_is_refused(read_text, columns):
    with pytest.raises(BoxlessError, match="needs both a 'start' and an 'end', in seconds"):
        read_text(f"video,subject,predicate,object,{columns}", "a,a,b,c,1")
