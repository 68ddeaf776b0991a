import shutil

import numpy as np
import openpyxl
import pytest
from annotation_files import read, records
from decoded_frames import extract_frames
from hypothesis import given
from hypothesis import strategies as st
from video_files import grey_ramp, write_video

from boxless.core.boxes import BOXES
from boxless.core.errors import BoxlessError
from boxless.data.media.decoding import VideoInfo
from boxless.data.media.pictures import write_picture
from boxless.data.sheets import reading as sheet_cells
from boxless.data.sheets.triplet_table import MAX_CONTEXT_FRAMES, context_frames

pytestmark = pytest.mark.slow

HEADER = "video,subject,predicate,object"
BOXED = f"{HEADER},{','.join(BOXES)}"
CLEAN = f"""\
{HEADER},time,split
Long.mp4,person,sitting on,sofa,65,train
Long.mp4,person,holding,café cup,65,train
Long.mp4,person,drinking from,café cup,65,train
short.mp4,dog,sitting on,sofa,1.5,test
photo.png,person,holding,dog,,train
"""


@pytest.fixture(scope="module")
def media(tmp_path_factory):
    folder = tmp_path_factory.mktemp("media")
    write_video(folder / "Long.mp4", grey_ramp(280), rate=4)
    write_video(folder / "short.mp4", grey_ramp(31))
    write_video(folder / "videos/inner.mp4", grey_ramp(3))
    for name in ("photo.png", "images/twin.png", "images/twin.webp"):
        write_picture(np.zeros((40, 40, 3), np.uint8), folder / name)
    (folder / "corrupt.mp4").write_text("Not found")
    return folder


@pytest.fixture
def read_text(media, tmp_path):
    shutil.copytree(media, tmp_path, dirs_exist_ok=True)

    def read_labels(text, encoding="utf-8"):
        (tmp_path / "labels.csv").write_bytes(text.encode(encoding))
        return read("table", tmp_path)

    return read_labels


def test_a_clean_file(read_text, tmp_path):
    annotations = read_text(CLEAN)
    assert records(annotations.weak_labels) == [
        ("Long.mp4", 261, 0, "person", "sofa", ["sitting on"]),
        ("Long.mp4", 261, 1, "person", "café cup", ["holding", "drinking from"]),
        ("photo.png", 1, 0, "person", "dog", ["holding"]),
    ]
    vocabulary = annotations.vocabulary
    assert vocabulary.classes == ("dog", "person", "café cup", "sofa")
    assert vocabulary.object_classes == ("café cup", "dog", "sofa")
    assert vocabulary.predicates == ("drinking from", "holding", "sitting on")
    assert records(annotations.frames, "video", "frame", "split", "labelled") == [
        *(("Long.mp4", frame, "train", frame == 261) for frame in range(245, 278, 2)),
        ("photo.png", 1, "train", True),
        ("short.mp4", 16, "test", False),
    ]
    assert annotations.truth_train.empty
    assert annotations.truth_test.empty
    pictures, _ = extract_frames(
        annotations.frames, tmp_path, tmp_path / "out", skip_unreadable=False, threads=1
    )
    assert len(pictures) == len(annotations.frames)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace("1.5", "1,5"),
        CLEAN.replace(",", "\t"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").rstrip(),
        CLEAN.upper(),
        CLEAN.replace(",", " ,\xa0 ").replace("sitting on", "sitting  on"),
        CLEAN.replace("\n", "\n\n,,,,,\n  \n"),
        CLEAN.replace("\n", ",,\n"),
        'sep=,\n"My labels, by video and object",,\n\n' + CLEAN,
        CLEAN.replace("person", '"person"').replace("video", '"Video"'),
        CLEAN.replace("65", "1:05").replace("1.5", "0:01.5"),
        CLEAN.replace("65", "00:01:05").replace("1.5", "1.5 s").replace(",,", ",N/A,"),
        CLEAN.replace("time", "frame").replace("65", "261.0").replace("1.5", "16"),
        CLEAN.replace("time", "Time (s)"),
        CLEAN.replace(".mp4", "").replace("photo", ".\\photo"),
        CLEAN.replace("sitting on", "sitting_on", 1).replace("é", "e\u0301", 1),
        CLEAN.replace(",train", ","),
        CLEAN.replace(",train", ""),
        CLEAN.replace("split", "split,notes").replace("test", 'test,"two\nlines, quoted"'),
        CLEAN.replace("person", "Person.", 1).replace("sofa", "ｓｏｆａ", 1),
        CLEAN.replace("65", "6.5E+01").replace("1.5", "１．５"),
        CLEAN + CLEAN,
    ],
    ids=range(22),
)
def test_a_file_as_people_save_it_equals_the_clean_one(read_text, text):
    clean, messy = read_text(CLEAN), read_text(text)
    assert messy.vocabulary == clean.vocabulary
    assert records(messy.frames) == records(clean.frames)
    assert records(messy.weak_labels) == records(clean.weak_labels)


@pytest.mark.parametrize(
    ("columns", "row", "message"),
    [
        ("", "short.mp4,person,,cup", "no predicate"),
        ("", "short.mp4,person,holding,cup,mug", "5 cells, and the header has 4"),
        ("", 'short.mp4,person,"holding,cup', "quotation marks"),
        ("", 'short.mp4,person,"holding\ncup",mug', "several lines"),
        ("", f"short.mp4,person,holding,{'x' * 1001}", "limit of 1000"),
        ("", "short.mp4,person,holding,cup\0", "control character"),
        ("", "shrot.mp4,a,b,c", "no file 'shrot.mp4'.*Did you mean 'short.mp4'"),
        ("", "videos,a,b,c", "no file 'videos'"),
        ("", "twin,a,b,c", "images/twin.png or images/twin.webp"),
        ("", "../short.mp4,a,b,c", "not lead to a file inside"),
        ("", "/short.mp4,a,b,c", "not lead to a file inside"),
        (",time", "short.mp4,a,b,c,4", r"4 s, but short\.mp4 ends at 3\.10 s"),
        (",time", "Long.mp4,a,b,c,01:05:00", "spreadsheet may have"),
        (",time", "Long.mp4,a,b,c,0:65", "not of the form"),
        (",time", "Long.mp4,a,b,c,-1", "not of the form"),
        (",time", 'Long.mp4,a,b,c,"1,250"', "ambiguous. Write 1250 or 1.250"),
        (",time", "photo.png,a,b,c,2", "is a picture"),
        (",frame", "short.mp4,a,b,c,0", "count from 1"),
        (",frame", "short.mp4,a,b,c,1.000", "not a whole number"),
        (",frame", "short.mp4,a,b,c,32", "has 31"),
        (",frame,time", "short.mp4,a,b,c,1,3", "only one of them"),
        (",split", "short.mp4,a,b,c,val", "neither train nor test"),
        (BOXED.removeprefix(HEADER), "photo.png,a,b,c,1,1,9,9", "no object_x1"),
        (BOXED.removeprefix(HEADER), "photo.png,a,b,c,1,1,9,9,20,20,5,5", "not a width"),
        (BOXED.removeprefix(HEADER), "photo.png,a,b,c,0,0,1,1,0,0,.5,.5", "in pixels"),
        (BOXED.removeprefix(HEADER), "photo.png,a,b,c,1,1,9,9,1,1,9,inf", "not a number"),
    ],
    ids=range(26),
)
def test_a_faulty_row_is_named_with_its_cause(read_text, columns, row, message):
    with pytest.raises(BoxlessError, match=rf"labels\.csv, row 5: .*{message}"):
        read_text(f"A title\n{HEADER}{columns}\nphoto.png,a,b,c\n\n{row}\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header"),
        (HEADER, "no labels"),
        ("\nvideo;subject;verb;object", "row 2: the header has no predicate"),
        (f"{HEADER},Object", "column object twice"),
        (f"{HEADER},spilt", "'spilt' is unknown. Did you mean 'split'"),
        (f"{HEADER},timestamp", "Did you mean 'time'"),
        (f"{HEADER},time (ms)", "Did you mean 'time'"),
        (f"{HEADER},split\nshort,a,b,c,test\nshort,a,b,c,train", "row 3: .* in test further up"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(read_text, text, message):
    with pytest.raises(BoxlessError, match=message):
        read_text(text)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_another_encoding_gives_the_same_labels(read_text, encoding):
    labels = read_text(CLEAN, encoding).weak_labels
    assert records(labels) == records(read_text(CLEAN).weak_labels)
    assert "café cup" in set(labels.object_class)


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_ROWS"])
def test_a_file_past_a_limit_is_refused(read_text, monkeypatch, limit):
    monkeypatch.setattr(sheet_cells, limit, 3)
    with pytest.raises(BoxlessError, match="than the limit"):
        read_text(CLEAN)


@pytest.mark.long
def test_exactly_a_million_rows_are_read(read_text):
    rows = "photo,a,b,c\n" * 999_999 + "photo,a,b,last\n"
    labels = read_text(f"Title\n{HEADER}\n{rows},,,\n\n").weak_labels
    assert labels.object_class.tolist() == ["c", "last"]


def test_one_row_more_is_refused_before_any_is_judged(read_text):
    with pytest.raises(BoxlessError, match="more than the limit of 1,000,000 rows"):
        read_text(f"{HEADER}\n" + "absent,a,b,\n" * 1_000_001)


def test_a_note_of_several_lines_counts_as_one_row(read_text, monkeypatch):
    monkeypatch.setattr(sheet_cells, "MAX_ROWS", 2)
    text = f'{HEADER},notes\nphoto,a,b,c,"one\ntwo\nthree"\nphoto,a,b,d,'
    assert read_text(text).weak_labels.object_class.tolist() == ["c", "d"]


@pytest.mark.parametrize(
    ("row", "cause"), [("short,a,,c", "it has no predicate"), ("gone,a,b,c", "there is no file")]
)
def test_a_table_with_no_sound_row_names_its_faults(read_text, row, cause):
    with pytest.raises(BoxlessError, match=f"row 2: {cause}"):
        read_text(f"{HEADER}\n{row}")


def test_a_missing_name_gets_the_nearest_of_many(read_text, tmp_path):
    for number in range(300):
        (tmp_path / f"kitchen_{number:03}.mp4").touch()
    with pytest.raises(BoxlessError, match=r"Did you mean 'kitchen_127\.mp4'"):
        read_text(f"{HEADER}\nkitchn_127.mp4,a,b,c")


def test_a_typeset_apostrophe_or_dash_makes_no_second_class(read_text, tmp_path):
    names = ["child’s toy", "child's toy", "t–shirt", "t-shirt", "dog’s bed"]
    found = read_text("\n".join([HEADER, *(f"photo,a,b,{name}" for name in names)]))
    assert found.vocabulary.object_classes == ("child's toy", "dog’s bed", "t-shirt")

    rows = ["image,class", *(f"photo,{name}" for name in names)]
    (tmp_path / "labels.csv").write_text("\n".join(rows), encoding="utf-8")
    assert read("image_table", tmp_path).vocabulary.classes == found.vocabulary.object_classes


def test_the_tables_name_may_have_capitals(read_text, tmp_path):
    expected = records(read_text(CLEAN).weak_labels)
    (tmp_path / "labels.csv").rename(tmp_path / "Labels.CSV")
    assert records(read("table", tmp_path).weak_labels) == expected


def test_an_empty_file_is_not_blamed_on_its_encoding(read_text, caplog):
    with pytest.raises(BoxlessError, match="has no header"):
        read_text("")
    assert not caplog.text


def test_the_four_columns_alone_label_the_middle_of_training_videos(read_text):
    annotations = read_text(f"{HEADER}\nshort.mp4,a,b,=1+1\ninner.mp4,a,b,<script>")
    assert records(annotations.weak_labels, "video", "frame", "object_class") == [
        ("short.mp4", 16, "=1+1"),
        ("videos/inner.mp4", 2, "<script>"),
    ]
    assert set(annotations.frames.split) == {"train"}
    assert annotations.exclusions.empty


def test_a_frame_is_scored_only_if_all_its_rows_have_boxes(read_text):
    boxes = "1,1,9,9,2,2,8,8"
    rows = [f"short,a,b,c,{boxes},5", f"short,a,b,c,{boxes},9", "short,a,b,d,,,,,,,,,9"]
    annotations = read_text("\n".join([f"{BOXED},frame", *rows]))
    assert annotations.weak_labels.frame.tolist() == [5, 9, 9]
    assert annotations.truth_train.frame.tolist() == [5]
    assert records(annotations.exclusions) == [
        ("short.mp4", 9, "a b d", "no boxes, so its frame is not scored")
    ]


def test_boxes_tell_pairs_apart_in_the_truth_alone(read_text):
    rows = ["photo,a,holding,cup", "photo,a,near,cup", "photo,a,near,bed"]
    boxed = read_text("\n".join([BOXED, *(f"{r},1,1,9,9,{x},2,8,8" for x, r in enumerate(rows))]))
    assert records(boxed.weak_labels) == records(read_text("\n".join([HEADER, *rows])).weak_labels)
    assert records(boxed.truth_train, "label", "object_class", "predicates", "object_x1") == [
        (0, "cup", ["holding"], 0),
        (1, "bed", ["near"], 2),
        (2, "cup", ["near"], 1),
    ]


def test_ids_tell_pairs_apart_without_boxes(read_text):
    rows = ["photo,a,holding,cup,1", "photo,a,near,cup,2", "photo,a,lifting,cup,1"]
    labels = read_text("\n".join([f"{HEADER},Object ID", *rows])).weak_labels
    assert records(labels, "predicates") == [(["holding", "lifting"],), (["near"],)]


def test_a_corrupt_video_is_left_to_skip_unreadable(read_text, tmp_path):
    frames = read_text(f"{HEADER},time\ncorrupt.mp4,a,b,c,3\nphoto.png,a,b,c").frames
    pictures, exclusions = extract_frames(
        frames, tmp_path, tmp_path / "out", skip_unreadable=True, threads=1
    )
    assert pictures.video.tolist() == ["photo.png"]
    assert exclusions.video.tolist() == ["corrupt.mp4"]


@given(st.sets(st.integers(1, 2000), min_size=1, max_size=30))
def test_context_frames_are_bounded_spaced_and_near_a_label(labelled):
    context = context_frames(sorted(labelled), VideoInfo(30, 2000, 48, 32))
    assert 0 < len(set(context)) == len(context)
    assert np.bincount((np.array(context) - 1) // 1800).max() <= MAX_CONTEXT_FRAMES
    for frame in context:
        assert 1 <= frame <= 2000
        assert min(abs(frame - other) for other in labelled) <= 4 * 30
        assert min(abs(frame - other) for other in {*labelled, *context} - {frame}) > 7


@pytest.mark.parametrize("seconds_apart", [2, 4, 30])
def test_context_frames_come_from_all_of_a_long_video(seconds_apart):
    labelled = range(30, 54_000, 30 * seconds_apart)
    context = np.array(context_frames(labelled, VideoInfo(30, 54_000, 48, 32)))
    a_minute = np.bincount((context - 1) // 1800, minlength=30)
    assert a_minute.min() >= 24
    assert a_minute.max() <= MAX_CONTEXT_FRAMES


def test_real_clips(shared, tmp_path):
    (tmp_path / "videos").symlink_to(shared / "data/videos")
    rows = [f"{path.name},person,in,room" for path in sorted(tmp_path.glob("videos/*.mp4"))]
    (tmp_path / "labels.csv").write_text("\n".join([HEADER, *rows]))
    annotations = read("table", tmp_path)
    assert annotations.weak_labels.frame.tolist() == [59, 53, 71, 149]
    assert annotations.frames.groupby("video").size().tolist() == [7, 7, 17, 17]


def test_a_workbooks_rows_keep_their_numbers_under_a_title_of_two_lines(read_text, tmp_path):
    book = openpyxl.Workbook()
    for row in (["My labels\nof May"], [], HEADER.split(","), ["photo", "a", None, "c"]):
        book.active.append(row)
    book.save(tmp_path / "labels.xlsx")
    with pytest.raises(BoxlessError, match="row 4: it has no predicate"):
        read("table", tmp_path)


def test_a_file_that_is_no_workbook_is_named(tmp_path):
    (tmp_path / "labels.xlsx").write_text(CLEAN, encoding="utf-8")
    with pytest.raises(BoxlessError, match=r"labels\.xlsx cannot be read as a workbook"):
        read("table", tmp_path)


def test_only_the_first_fifty_faulty_rows_are_listed(read_text):
    with pytest.raises(BoxlessError) as refusal:
        read_text(HEADER + "\nphoto,a,,c" * 60)
    *rows, last = str(refusal.value).splitlines()
    assert (len(rows), last) == (50, "Later rows were not checked.")
    assert rows[-1].endswith("row 51: it has no predicate.")
