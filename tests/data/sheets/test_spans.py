"""Labels with a start and an end. The video has 10 frames a second, and lasts 12 s."""

import datetime
import shutil
from fractions import Fraction

import numpy as np
import openpyxl
import pytest
from annotation_files import read, records
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from scored_scenes import pair, table
from video_files import grey_ramp, write_video

from boxless.config.configuration import Config
from boxless.core.boxes import BOXES
from boxless.core.errors import BoxlessError
from boxless.data.annotations import read_annotations
from boxless.data.format import AnnotationSettings
from boxless.data.formats.table import LabelTable
from boxless.data.media.pictures import write_picture
from boxless.data.sheets.spans import MOST_MATCHED
from boxless.scene_graphs.labels.partition import partition_by_class
from boxless.scene_graphs.labels.propagation import propagate
from boxless.tables import DETECTIONS, PAIRS, PICTURES
from boxless.workflow.stages.annotations import Annotations

WORDS = "video,subject,predicate,object"
HEADER = f"{WORDS},start,end"
SPANS = st.none() | st.sets(st.integers(0, 12), min_size=2, max_size=2).map(sorted)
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

    read_labels.folder = folder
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
    result = propagate(
        partition,
        pairs,
        DETECTIONS.from_rows(),
        found.frames,
        found.vocabulary,
        found.weak_labels,
        PICTURES.from_rows(),
    )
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
    assert (found.frames.frame.between(11, 90) != found.frames.outside_spans).all()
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
    assert taught(found) == {frame: names for frame, names in expected.items() if names}
    assert found.frames.outside_spans.tolist() == [not names for names in expected.values()]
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


@pytest.mark.parametrize(
    "columns",
    [
        *("start,stop", "start_frame,end_frame", "In,Out", "from,to", "TC In,TC Out", "t0,t1"),
        *(
            "startTime,endTime",
            "onset,offset",
            "Anfang,Ende",
            "start (ms),end (ms)",
            "start,length",
        ),
    ],
)
@pytest.mark.parametrize(("moment", "time"), [("", ""), (",time", ","), (",time", ",1.5")])
def test_a_span_under_other_names_is_refused(read_text, columns, moment, time):
    with pytest.raises(BoxlessError, match="needs both a 'start' and an 'end', in seconds"):
        read_text(f"{WORDS},{columns}{moment}", f"a,a,b,c,1,2{time}")


@pytest.mark.parametrize(
    ("columns", "cells", "message"),
    [
        ("time,duration", "1,2", "'duration' looks like the length of a span"),
        ("start,end,timestamp", ",,3", "'timestamp' looks like a moment"),
        ("seen", "0:03", "'seen' looks like a moment"),
        ("", "0:03", "'5' looks like a moment"),
        ("segment", "1-3", "'segment' looks like a span"),
        ("time,unit", "3,frames", "'unit' gives another unit"),
        ("time,Status", "3,STOP", "'status' looks as if a span had two rows"),
        ("present", "no", "'present' marks rows that do not hold"),
        ("negated", "TRUE", "'negated' marks rows that do not hold"),
        ("predicate 2", "lifting", "'predicate_2' would be ignored"),
        ("bbox", "1 1 9 9", "'bbox' looks like a box"),
        ("track", "1\na,a,b,c,2", "'track' seems to tell apart"),
        ("frame,fps", "30,25", "its fps is 25, but the frames of a are counted at 10"),
        ("start,end", "00:00:00:00,00:00:01:12", "the start '00:00:00:00' is a timecode"),
        ("time", "00:00:01;12", "is a timecode"),
        ("start,end", "0,0.0000347", "the end 3.47e-05 looks like a spreadsheet's fraction"),
        ("start,end", "1.16E-05,3", "the start .* fraction of a day"),
        ("time", "0.0020833", "fraction of a day"),  # 0:03, taken for three minutes
        ("object_id", "#REF!", "object_id is #REF!, a spreadsheet's error"),
        ("time", "1\na,a,ditto,c,2", "the predicate 'ditto' stands for another word"),
    ],
)
def test_what_would_change_the_labels_is_refused_by_name(read_text, columns, cells, message):
    with pytest.raises(BoxlessError, match=message):
        read_text(f"{WORDS},{columns}", f"a,a,b,c,{cells}")


@pytest.mark.parametrize(
    ("columns", "cells"),
    [
        ("start_frame,end_frame,duration", "11,70,6"),
        ("present,person_id,camera,start_date", "yes,7,2,2024-01-31"),
        ("note on exclude", "yes"),
    ],
)
def test_a_column_that_adds_nothing_is_only_named(read_text, caplog, columns, cells):
    found = read_text(f"{HEADER},{columns}", f"a,a,b,c,1,7,{cells}")
    assert found.weak_labels.frame.tolist() == [20, 40, 60]
    assert "not used" in caplog.text


def test_small_times_in_seconds_are_no_fractions_of_a_day(read_text):
    rows = ["long,a,b,c,0.001,0.04", "a,a,b,c,0.0333333,0.1333333"]
    assert read_text(HEADER, *rows).weak_labels.frame.tolist() == [2, 1]


def test_other_names_for_the_columns_are_suggested(read_text):
    header = "Observation id,Media file,Subject,Action,Modifiers,Behavior type,Start (s),Stop (s)"
    renames = "'Media file' to video, 'Action' to predicate, 'Modifiers' to object, 'Stop"
    with pytest.raises(BoxlessError, match=renames):
        read_text(header, "obs1,a.mp4,person,holding,bag,STATE,2.000,6.000")


@pytest.mark.parametrize(
    ("span", "moment", "frame", "inside"),
    [
        ("2,6", 2, 21, True),
        ("2.04,6", 2.04, 22, True),
        ("1,2.08", 2.07, 21, True),
        ("1,2.04", 2.04, 22, False),
    ],
)
def test_a_point_event_is_a_time_and_has_the_spans_that_hold_then(
    read_text, span, moment, frame, inside
):
    point, timed = (
        read_text(f"{HEADER},time", f"a,person,holding,cup,{span},", f"a,person,tapping,cup,{when}")
        for when in (f"{moment},{moment},", f",,{moment}")
    )
    assert records(point.weak_labels) == records(timed.weak_labels)
    assert records(point.frames) == records(timed.frames)
    assert taught(point)[frame] == ({"tapping", "holding"} if inside else {"tapping"})


@pytest.mark.parametrize(
    ("others", "held"),
    [
        (("0,2,", "6,8,"), {*range(1, 21), *range(61, 81)}),
        ((",,1", ",,11"), {*range(37), *range(87, 121)}),
    ],
)
def test_a_row_with_no_span_holds_for_the_whole_clip(read_text, others, held):
    rows = [f"a,person,holding,bag,{when}" for when in others]
    found = read_text(f"{HEADER},time", "a,person,sitting on,chair,,,", *rows)
    names = taught(found)
    assert all("sitting on" in names[frame] for frame in found.frames.frame)
    assert {frame for frame in names if "holding" in names[frame]} == held & set(names)


@pytest.fixture
def corrections(tmp_path):
    def of(*moments):
        rows = [f"A,{frame},Person,{name},right" for frame, name in moments]
        (path := tmp_path / "c.csv").write_text(
            "\n".join(["video,frame,subject,object,verdict", *rows])
        )
        return [path]

    return of


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(SPANS, SPANS)
@example(None, [0, 8])
@example([0, 2], [0, 3])
@example([1, 7], [1, 7])
def test_a_corrected_frame_stays_labelled_while_it_lies_within_its_label(
    read_text, corrections, before, after
):
    def labels(span, **options):
        cells = f"{span[0]},{span[1]}" if span else ","
        return read_text(HEADER, f"a,person,holding,cup,{cells}", **options)

    first = labels(before)
    frames = set(first.weak_labels.frame)
    path = corrections(*((frame, "cup") for frame in frames))
    assert records(labels(before, correction_files=path).frames) == records(first.frames)
    start, end = after or (0, 12)
    within = {frame for frame in frames if 10 * start < frame <= 10 * end}
    usual, kept = (set(labels(after, correction_files=own).weak_labels.frame) for own in ([], path))
    assert frames & kept == within
    # The plan reruns the annotations exactly when the corrections change them.
    planned = LabelTable().corrected_frames(read_text.folder, path)
    assert planned == ({} if kept == usual else {"a.mp4": sorted(kept)})


def test_a_correction_of_no_label_or_of_a_test_video_adds_no_frame(read_text, corrections):
    for split, name in [("train", "kite"), ("test", "cup")]:
        lines = f"{HEADER},split", f"a,person,holding,cup,1,7,{split}"
        found = read_text(*lines, correction_files=corrections((13, name), ("soon", "cup")))
        assert records(found.frames) == records(read_text(*lines).frames)
        for path in (corrections((13, name)), corrections(), [read_text.folder / "absent.csv"]):
            assert LabelTable().corrected_frames(read_text.folder, path) == {}


def test_only_a_correction_that_adds_a_frame_changes_what_the_annotations_job_is_given(
    read_text, corrections, tmp_path
):
    def given():
        entry = {"format": "table", "root": str(read_text.folder), "corrections": str(sheet)}
        return Annotations(Config.load(overrides={"datasets": {"k": entry}}), "k").settings()

    usual = read_text(HEADER, "a,person,holding,cup,1,7").weak_labels.frame.tolist()
    [sheet] = corrections((usual[0], "cup"))
    before = given()
    assert "correction_files" not in before["annotations"]
    sheet.rename(tmp_path / "k.changes.2030.csv")
    corrections((usual[1], "cup"))
    assert given() == before

    corrections((13, "cup"))[0].replace(tmp_path / "k.changes.2031.csv")
    corrections()
    found = read_annotations(AnnotationSettings(**given()["annotations"]))
    assert found.weak_labels.frame.sort_values().tolist() == [13, *usual]


def test_a_point_between_digits_is_refused_where_it_could_part_thousands(tmp_path):
    write_video(tmp_path / "a.mp4", grey_ramp(130), rate=Fraction(1, 10))
    (labels := tmp_path / "labels.csv").write_text(f"{WORDS},time\na,a,b,c,1.250".replace(",", ";"))
    with pytest.raises(BoxlessError, match="Write 1250 or 1,250"):
        read("table", tmp_path)
    labels.write_text(labels.read_text().replace("1.250", "20.250"))
    assert read("table", tmp_path).weak_labels.frame.tolist() == [3]


def test_a_workbook_is_read_as_it_is_shown(read_text, tmp_path):
    write_video(tmp_path / "a.mp4", grey_ramp(120))
    book = openpyxl.Workbook()
    times = datetime.time(second=1), datetime.timedelta(seconds=7)
    for row in (HEADER.split(","), ["a", "a", "b", "c", *times], [None, "a", "d", "c"]):
        book.active.append(row)
    for column in "AEF":
        book.active.merge_cells(f"{column}2:{column}3")
    book.save(tmp_path / "labels.xlsx")
    expected = read_text(HEADER, "a,a,b,c,1,7", "a,a,d,c,1,7").weak_labels
    assert records(read("table", tmp_path).weak_labels) == records(expected)

    for cell, message in [("=1+1", "formula in E2 has no stored value"), ("#VALUE!", "error")]:
        book.active["E2"] = cell
        book.save(tmp_path / "labels.xlsx")
        with pytest.raises(BoxlessError, match=message):
            read("table", tmp_path)


@pytest.mark.parametrize("column", ["Confidence,0", "difficult,1", "classes,dog", "bbox,1 1 9 9"])
def test_a_table_of_classes_refuses_what_would_change_it_too(tmp_path, column):
    name, cell = column.split(",")
    (tmp_path / "labels.csv").write_text(f"image,class,{name}\nphoto,cat,{cell}")
    with pytest.raises(BoxlessError, match=f"the column '{name.lower()}'"):
        read("image_table", tmp_path)
