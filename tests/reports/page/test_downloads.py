"""A table of corrections that is edited both in the browser and in a spreadsheet."""

import json
import random
import re
from pathlib import Path

import pytest
from audited_results import FALSE, TRUE, WORDS, scene, write_page, write_results

from boxless.config.configuration import Config
from boxless.core.boxes import BOXES
from boxless.core.errors import BoxlessError
from boxless.scene_graphs.corrections.downloads import read_with_downloads

TABLE = Path("mine.csv")
HEADER = ",".join(["video", "subject", "object", "verdict", *BOXES])
OBJECTS = {1: TRUE, 2: FALSE}  # of right.mp4's pairs
in_browser = pytest.mark.slow


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def line(number, verdict, last="private", shift=0):
    subject = scene().pairs[BOXES[:4]].iloc[0]
    corners = [corner + shift for corner in (*subject, *OBJECTS[number])]
    return ",".join(map(str, ["right.mp4", "person", "cup", verdict, *corners, last]))


def type_table(*lines):
    other = "elsewhere.mp4,person,cup,right,0,0,9,9,0,0,9,9,private"
    TABLE.write_text("\n".join([f"{HEADER},remark", other, *lines]))


def read():
    config = Config.load(overrides={"datasets": {"mine": {"corrections": str(TABLE)}}})
    downloads = config.correction_files("mine")[1:]
    return read_with_downloads(TABLE, downloads, scene().labels, WORDS)


def verdicts():
    rows = read().query("video == 'right.mp4'")
    return sorted(zip(1 + (rows.object_x1 > 200), rows.verdict, strict=True))


def run(browser):
    """What the workflow does, and then the user, who opens its page."""
    Path("config.yaml").write_text("datasets: {mine: {format: table, root: mine}}")
    given = read().to_dict("records") if TABLE.exists() else ()
    browser.open(write_page(*write_results(corrections=given)), "?video=right.mp4")


def mark(browser, number, verdict):
    browser.click(f"[aria-label='0 → {number} is {verdict}']")


def marks(browser):
    names = browser.each("#cards .say[aria-pressed=true]", "node.ariaLabel.split(' ')")
    return sorted((int(words[2]), words[4]) for words in names)


def download(browser):
    browser.download("#download", Path())


@in_browser
def test_a_download_lies_beside_the_table_and_loses_nothing_of_it(browser):
    type_table(line(1, "wrong"), line(2, "wrong", shift=3))
    run(browser)
    assert not re.search("private|remark", Path("report.html").read_text(encoding="utf-8"))
    mark(browser, 1, "right")
    mark(browser, 2, "wrong")  # which takes it back
    typed = TABLE.read_bytes()
    download(browser)
    [file] = Path().glob("mine.changes.*.csv")
    assert "private" not in file.read_text(encoding="utf-8")
    assert TABLE.read_bytes() == typed
    assert verdicts() == [(1, "right")]
    assert read().video.tolist() == ["elsewhere.mp4", "right.mp4"]
    run(browser)
    assert marks(browser) == [(1, "right")]
    assert browser.texts("#chosen") == ["2 corrections, 0 answers."]


@in_browser
@pytest.mark.parametrize("shift", [0, 3])
def test_an_edited_table_wins_and_other_marks_are_kept(browser, shift):
    type_table()
    run(browser)
    mark(browser, 1, "right")
    mark(browser, 2, "wrong")
    type_table(line(1, "wrong", shift=shift))
    run(browser)
    assert marks(browser) == [(1, "wrong"), (2, "wrong")]
    assert "overrules 1 mark" in browser.each("#choices", "node.innerText")[0]
    download(browser)
    assert verdicts() == [(1, "wrong"), (2, "wrong")]


@in_browser
@pytest.mark.parametrize("runs_between", [False, True])
def test_a_row_deleted_from_the_first_download_stays_deleted(browser, runs_between):
    run(browser)
    mark(browser, 1, "right")
    download(browser)
    Path("corrections.csv").unlink()
    type_table()
    if runs_between:
        run(browser)
        assert marks(browser) == []
    mark(browser, 2, "wrong")
    download(browser)
    assert not Path("corrections.csv").exists()
    run(browser)
    assert marks(browser) == verdicts() == [(2, "wrong")]


@in_browser
def test_the_files_say_what_the_page_showed_though_downloads_are_lost(browser):
    chance = random.Random(0)
    type_table(line(1, "right"))
    run(browser)
    for _ in range(3):
        for is_last in (False, False, True):
            before = set(Path().glob("mine.changes.*"))
            for _ in range(3):
                mark(browser, chance.choice([1, 2]), chance.choice(["right", "wrong"]))
            if browser.each("#download", "node.disabled") == [False]:
                download(browser)
            if not is_last and chance.random() < 0.5:
                for file in set(Path().glob("mine.changes.*")) - before:
                    file.unlink()
        shown = marks(browser)
        assert verdicts() == shown
        run(browser)
        assert marks(browser) == shown
        assert "not yet run" not in browser.texts("#chosen")[0]


@in_browser
def test_marks_that_an_earlier_page_kept_are_not_lost(browser):
    run(browser)
    mark(browser, 1, "right")
    [row] = browser.run("return changes")
    del row["was"], row["downloads"]
    browser.run(f"localStorage[STORE] = JSON.stringify({json.dumps({'key': row, 'gone': None})})")
    browser.reload()
    assert marks(browser) == [(1, "right")]


def write_download(*lines):
    Path("config.yaml").write_text("datasets: {mine: {format: table, root: mine}}")
    Path("mine.changes.1.csv").write_text("\n".join([f"{HEADER},report_change", *lines]))


@pytest.mark.parametrize(
    ("typed", "change", "expected", "warned"),
    [
        (["wrong"], ("right", "reversed"), ["right"], False),
        ([], ("right", "reversed"), [], True),
        (["wrong"], ("right", "added"), ["wrong"], True),
        (["right"], ("right", "added"), ["right"], False),
        (["wrong"], ("right", "removed"), ["wrong"], True),
        (["wrong", "right"], ("right", "removed"), [], False),
    ],
)
def test_a_downloaded_change_gives_way_to_the_table(typed, change, expected, warned, caplog):
    type_table(*(line(1, verdict) for verdict in typed))
    write_download(line(1, *change, shift=0.4))  # which a spreadsheet has rounded in the table
    assert [verdict for _, verdict in verdicts()] == expected
    assert ("mine.changes.1.csv, row 2: not used" in caplog.text) == warned


def test_an_unknown_change_is_refused():
    type_table()
    write_download(line(1, "right", "undone"))
    with pytest.raises(BoxlessError, match="row 2: the report_change 'undone'"):
        read()
