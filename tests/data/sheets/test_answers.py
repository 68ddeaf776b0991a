"""Empty objects and rejections. The videos have 10 frames a second, and last 12 s."""

import numpy as np
import pytest
from annotation_files import read, records
from video_files import grey_ramp, write_video

from boxless.core.boxes import BOXES, SUBJECT_BOX
from boxless.core.errors import BoxlessError
from boxless.data.media.pictures import write_picture
from boxless.tables import NO_STRETCH

pytestmark = pytest.mark.slow

WORDS = "video,subject,predicate,object"
SPANS = f"{WORDS},start,end"
HEADER = f"{SPANS},answer,partly_labelled"
HOLDING = [f"a,person,holding,cup,{n / 2},{n / 2 + 0.5}" for n in range(20)]
READING = [row.replace("holding,cup", "reading,book") for row in HOLDING]


@pytest.fixture(scope="module")
def read_rows(tmp_path_factory):
    folder = tmp_path_factory.mktemp("media")
    write_video(folder / "a.mp4", grey_ramp(120))
    write_video(folder / "b.mp4", grey_ramp(120)[::-1])
    write_picture(np.zeros((40, 40, 3), np.uint8), folder / "photo.png")
    (folder / "corrupt.mp4").write_text("Not found")

    def read_labels(*lines, **options):
        (folder / "labels.csv").write_text("\n".join(lines), encoding="utf-8")
        return read("table", folder, **options)

    return read_labels


@pytest.mark.parametrize("cell", ["", " ", "-", "N/A", "None", "No object", "no_object"])
def test_a_dataset_may_have_no_object_at_all(read_rows, cell):
    rows = f"a,person,falling,{cell},1,3,train", "b,person,falling over,,2,4,test"
    found = read_rows(f"{SPANS},split", *rows)
    assert records(found.weak_labels) == [("a.mp4", 20, 0, "person", "", ["falling"])]
    assert records(found.true_spans) == [("b.mp4", "person", "falling over", "", 2, 4)]
    words = found.vocabulary
    assert (words.classes, words.object_classes) == (("person",), ())
    assert words.triplets == (("person", "falling", ""), ("person", "falling over", ""))


@pytest.mark.parametrize(
    ("others", "row", "cause"),
    [
        ([], "a,person,sitting on,", "no object: sitting on what"),
        ([], "a,person,sitting_on", "no object: sitting_on what"),
        ([], "a,person,holding,", "no object: holding what"),
        (READING, "b,person,reading,", "no object, but 'reading' has one in 20 other rows"),
        (READING[:4], "b,person,Reading.,NA", "no object, but 'reading' has one in 4 other rows"),
    ],
)
def test_an_object_that_is_missing_by_mistake_is_caught(read_rows, others, row, cause):
    with pytest.raises(BoxlessError, match=f"row 2: it has {cause}.*write 'no object'") as raised:
        read_rows(SPANS, row, *others)
    assert len(str(raised.value).splitlines()) == 1


@pytest.mark.parametrize(
    "rows",
    [
        ["b,person,reading,", *READING[:3]],
        ["b,person,reading,", *READING[:1] * 20],
        ["b,person,reading,no object,1,2", "b,person,reading,,3,4", *READING],
        ["b,person,reading,,1,2,yes", *READING],
    ],
)
def test_a_predicate_may_be_used_both_ways(read_rows, rows):
    triplets = read_rows(HEADER, *rows).vocabulary.triplets
    assert triplets == (("person", "reading", ""), ("person", "reading", "book"))


def test_a_preposition_may_be_stated_to_have_no_object(read_rows):
    assert read_rows(WORDS, "a,person,walking in,no object").vocabulary.lone_subjects == {"person"}


@pytest.mark.parametrize(("corners", "more"), [(SUBJECT_BOX, ""), (BOXES, ""), (BOXES, ",1,2,9,8")])
def test_a_subject_alone_needs_only_its_own_box(read_rows, corners, more):
    found = read_rows(f"{WORDS},{','.join(corners)}", f"photo,person,falling,,1,2,9,8{more}")
    assert records(found.truth_train, *BOXES) == [(1, 2, 9, 8) * 2]


@pytest.mark.parametrize(
    ("columns", "row", "cause"),
    [
        (BOXES, "falling,,1,2,9,8,3,3,7,7", "a box for its object, but no object"),
        (["object_id"], "falling,,2", "an object_id, but no object"),
        (["answer"], "falling,,maybe", "answer is 'maybe'. Write yes or no"),
        (["answer"], "falling,,x", "a tick or a cross"),
        (["answer", *SUBJECT_BOX], "falling,,no,1,2,9,8", "Remove its boxes"),
    ],
)
def test_cells_that_disagree_are_named(read_rows, columns, row, cause):
    with pytest.raises(BoxlessError, match=f"row 2: .*{cause}"):
        read_rows(",".join([WORDS, *columns]), f"photo,person,{row}")


def test_a_rejection_gets_frames_in_a_partly_labelled_video(read_rows):
    accepted = "a,person,holding,cup,0,2,yes,yes"
    plain = read_rows(HEADER, accepted)
    found = read_rows(HEADER, accepted, "a,dog,falling,,6,10,no,yes", "b,dog,falling,,3,3.2,no,yes")
    assert records(found.rejections) == [
        (video, frame, "dog", "falling", "")
        for video, frame in [("a.mp4", 70), ("a.mp4", 90), ("b.mp4", 31)]
    ]
    is_added = found.frames.stretch == NO_STRETCH
    assert records(found.frames[is_added], "frame") == [(70,), (90,), (31,)]
    assert records(found.frames[~is_added]) == records(plain.frames)
    assert records(found.weak_labels) == records(plain.weak_labels)
    assert not found.frames.outside_spans.any()
    assert ("dog", "falling", "") in found.vocabulary.triplets


@pytest.mark.parametrize("header", [HEADER, f"{WORDS},note,notes,answer"])
def test_nothing_happens_in_a_fully_labelled_video_with_only_rejections(read_rows, header):
    found = read_rows(header, "a,person,falling,,,,no", "photo,person,falling,,,,NO")
    assert found.weak_labels.empty
    assert found.frames.groupby("video").outside_spans.sum().tolist() == [12, 0]
    assert records(found.rejections, "video", "frame") == records(found.frames, "video", "frame")
    assert found.seconds_outside_spans == 12


def test_a_rejection_does_not_make_a_video_of_moments_fully_labelled(read_rows):
    rows = "a,person,falling,,,,yes,1", "a,person,falling,,8,10,no,", "b,person,falling,,,,no,3"
    found = read_rows(f"{SPANS},answer,time", *rows)
    assert not found.frames.outside_spans.any()
    assert records(found.rejections, "video", "frame") == [("a.mp4", 90), ("b.mp4", 31)]


def test_on_a_test_video_a_rejection_is_no_span_and_teaches_nothing(read_rows):
    rows = "a,person,falling,,1,3,,test", "a,person,falling,,3,5,no,", "b,person,falling,,,,no,test"
    found = read_rows(f"{SPANS},answer,split", *rows, "corrupt,person,falling,,1,2,no,test")
    assert records(found.true_spans, "video", "start", "end") == [("a.mp4", 1, 3)]
    assert found.frames.groupby("video").time.count().tolist() == [24, 24, 0]
    assert found.rejections.empty


@pytest.mark.parametrize(
    ("accepted", "rejected"),
    [
        ("1,5,,", "4,8,,"),
        ("1,5,,", ",,,"),
        (",,,", "4,8,,"),
        (",,4,", "4,8,,"),
        ("1,5,,", ",,2,"),
        ("1,5,,7", "4,8,,7"),
        ("1,5,,7", "4,8,,"),
    ],
)
def test_a_contradiction_names_both_rows(read_rows, accepted, rejected):
    rows = f"a,person,holding,cup,{accepted},yes", f"A.mp4,Person,holding,cup,{rejected},no"
    with pytest.raises(BoxlessError, match=r"row 4: its answer is no, but .*, row 3 says"):
        read_rows(f"{SPANS},time,object_id,answer", "b,person,holding,cup", *rows)


def test_a_triplet_that_holds_of_another_thing_is_not_rejected_there(read_rows):
    rows = "a,person,holding,cup,1,5,1,yes", "a,person,holding,cup,3,8,2,no"
    frames = read_rows(f"{SPANS},object_id,answer", *rows).rejections.frame
    assert frames.tolist() == [55, 65, 75]


def test_chosen_classes_keep_their_own_rejections(read_rows):
    rows = HOLDING[0], "b,person,holding,cup,1,2,no,yes", "b,person,falling,,1,2,no,yes"
    found = read_rows(HEADER, *rows, classes=["cup"])
    assert records(found.rejections) == [("b.mp4", 15, "person", "holding", "cup")]
    assert found.vocabulary.triplets == (("person", "holding", "cup"),)
