import pandas as pd
import pytest
from places import TESTS

from boxless import BoxlessError, open_tables
from boxless.grounding.attention_table import ATTENTION
from boxless.storage.csv_files import write_csv
from boxless.storage.parquet import Table
from boxless.tables import FRAMES

STORED = TESTS / "stored/format-1/scene_graphs"


def test_each_table_opens_as_its_own_reader_gives_it():
    tables = open_tables(STORED)
    assert list(tables) == sorted(path.stem for path in STORED.glob("*.parquet"))
    assert "stretch" not in pd.read_parquet(STORED / "frames.parquet")
    pd.testing.assert_frame_equal(tables["frames"], FRAMES.read(STORED / "frames.parquet"))
    pd.testing.assert_frame_equal(tables["attention"], ATTENTION.read(STORED / "attention.parquet"))


def test_words_stay_words_and_a_later_table_is_found(tmp_path):
    rows = pd.DataFrame({"name": ["007", "=null"], "affinity": [True, False], "recall": [1.5, 2]})
    write_csv(rows, tmp_path / "recall.csv")
    (tmp_path / ".partial-1-losses.csv").touch()
    tables = open_tables(tmp_path)
    pd.testing.assert_frame_equal(tables["recall"], rows)
    assert tables.get("losses") is None
    write_csv(rows, tmp_path / "losses.csv")
    assert "losses" in tables
    assert repr(tables).endswith(": losses, recall")


def test_a_missing_table_or_folder_is_named(tmp_path):
    with pytest.raises(BoxlessError, match=r"no table 'prediction'\. Did you mean 'predictions'"):
        open_tables(STORED)["prediction"]
    with pytest.raises(BoxlessError, match="absent holds no tables"):
        open_tables(tmp_path / "absent")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("mine", "not from boxless"),
        ("empty", "damaged"),
        ("theirs", "not a boxless table"),
        ("newer", "format version 9"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, name, message):
    rows = FRAMES.read(STORED / "frames.parquet")
    rows.to_csv(tmp_path / "mine.csv")
    rows.to_parquet(tmp_path / "theirs.parquet")
    Table("frames", FRAMES.types, 9).write(rows, tmp_path / "newer.parquet")
    (tmp_path / "empty.csv").touch()
    with pytest.raises(BoxlessError, match=f"{name}.* {message}"):
        open_tables(tmp_path)[name]
