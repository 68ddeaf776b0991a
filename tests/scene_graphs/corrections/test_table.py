"""The table of corrections, as people and spreadsheets save it."""

import pandas as pd
import pytest
from audited_results import FORMULA, WORDS
from scored_scenes import pair, table

from boxless.core.boxes import BOXES
from boxless.core.errors import BoxlessError
from boxless.scene_graphs.corrections.table import read_corrections
from boxless.tables import WEAK_LABELS

LABELS = table(WEAK_LABELS, pair(video="007"), *(pair(video="Café.mp4", frame=n) for n in (3, 9)))
HEADER = ["video", "frame", "subject", "object", "verdict", *BOXES]
CORNERS = ["0", "0", "50", "100", "60.5", "40", "80", "60"]
CLEAN = [
    HEADER,
    ["007", "1", "person", f"'{FORMULA}", "right", *CORNERS],
    ["Café.mp4", "9", "person", "cup", "wrong", *CORNERS],
]
TYPED = [
    [name.replace("_", " ").title() for name in HEADER],
    ["7", "", "Person ", FORMULA, "Yes", *CORNERS],
    ["café", "9.0", "PERSON", "Cup", "WRONG", *CORNERS],
]


def text_of(rows, delimiter=","):
    return "".join(f"{delimiter.join(row)}\r\n" for row in rows)


@pytest.fixture
def read(tmp_path):
    def of(text, encoding="utf-8"):
        (path := tmp_path / "corrections.csv").write_bytes(text.encode(encoding))
        return read_corrections(path, LABELS, WORDS)

    return of


def test_saved_and_typed_forms_read_as_the_clean_one(read, tmp_path):
    clean = read(text_of(CLEAN))
    assert clean[["row", "video", "frame", "object_class", "object_x1"]].to_numpy().tolist() == [
        [2, "007", 1, FORMULA, 60.5],
        [3, "Café.mp4", 9, "cup", 60.5],
    ]
    pd.DataFrame(CLEAN).to_excel(tmp_path / "book.xlsx", header=False, index=False)
    for other in (
        read(text_of(TYPED)),
        read(text_of(CLEAN, ";").replace("60.5", "60,5"), "cp1252"),
        read(text_of(CLEAN, "\t"), "utf-16"),
        read_corrections(tmp_path / "book.xlsx", LABELS, WORDS),
    ):
        pd.testing.assert_frame_equal(other, clean)


@pytest.mark.parametrize(
    ("name", "cell"), [("time", "3"), ("source", "review"), ("review", "yes"), ("action", "hold")]
)
def test_a_column_that_would_change_a_correction_is_refused(read, name, cell):
    with pytest.raises(BoxlessError, match=f"the column '{name}'"):
        read(text_of([[*HEADER, name], [*TYPED[1], cell]]))


def test_a_header_alone_is_no_correction(read):
    assert read(text_of([HEADER])).empty


def test_every_faulty_row_is_named_with_its_cause(read):
    rows = {
        "the verdict 'maybe' is neither right nor wrong": [
            "007",
            "1",
            "person",
            "cup",
            "maybe",
            *CORNERS,
        ],
        "it has no verdict": ["007", "1", "person", "cup", "", *CORNERS],
        "it has no boxes": ["007", "1", "person", "cup", "right"],
        "it has no object_y2": ["007", "1", "person", "cup", "right", *CORNERS[:-1]],
        "it has no frame, and Café.mp4": ["café", "", "person", "cup", "right", *CORNERS],
        "the origin 'me' is neither": ["007", "1", "person", "cup", "right", *CORNERS, "me"],
    }
    with pytest.raises(BoxlessError) as raised:
        read(text_of([[*HEADER, "origin"], *rows.values()]))
    for number, (line, cause) in enumerate(
        zip(str(raised.value).splitlines(), rows, strict=True), 2
    ):
        assert f"row {number}: {cause}" in line
