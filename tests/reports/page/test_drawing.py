"""Drawing a box that the detector missed, as far as the download."""

import pytest
from audited_results import DOLLARS, HEIGHT, LONE_PERSON, WORDS, scene, write_page, write_results
from browser import PHONE, SHIFT
from scored_scenes import LEFT

from boxless.core.boxes import BOXES
from boxless.scene_graphs.corrections.table import read_corrections
from boxless.tables import EVIDENCE, PAIRS

pytestmark = pytest.mark.slow
PICTURE = "dialog .frame"


def downloaded(browser, folder):
    browser.download("#download", folder)
    return read_corrections(folder / "corrections.csv", scene().labels, WORDS)


def is_open(browser):
    return browser.run("return enlarged.open")


def test_a_label_with_no_candidate_says_what_it_lacks_and_takes_a_box_by_mouse(
    browser, page, tmp_path
):
    browser.open(page, "?video=empty")
    assert f"the object is missing, since no {DOLLARS} was" in browser.texts("#cards .account")[0]
    browser.click("#cards .draw")
    browser.click("dialog .save")  # too early
    assert is_open(browser)
    browser.drag(PICTURE, (200, 90), (180, 60), (150, -20))  # backwards, and off the picture
    browser.drag(PICTURE, (300, 50), (300.5, 50.5))  # a click, which changes nothing
    browser.click("dialog .save")
    browser.wait_for("!history.state")
    browser.reload()
    assert len(browser.texts("#cards .own .outline")) == 2

    [row] = downloaded(browser, tmp_path).to_dict("records")
    assert (row["video"], row["object_class"], row["verdict"]) == ("empty.mp4", DOLLARS, "right")
    assert [row[corner] for corner in BOXES] == [*LONE_PERSON, 150, 0, 200, 90]


def test_both_boxes_can_be_drawn_by_touch_on_a_phone(browser, page, tmp_path):
    browser.open(page, "?video=right", PHONE).tap("#cards .draw")
    browser.drag(PICTURE, (200, 20), (220, 60), (260, 100), by_touch=True)
    browser.tap("dialog .role.subject")
    browser.drag(PICTURE, (100, 10), (120, 60), (180, 110), by_touch=True)
    assert browser.run("return enlarged.scrollWidth <= innerWidth")
    browser.tap("dialog .save")
    drawn = downloaded(browser, tmp_path)[BOXES].to_numpy().ravel()
    assert drawn == pytest.approx([100, 10, 180, 110, 200, 20, 260, 100], abs=1)


def test_a_box_can_be_drawn_by_keys_alone(browser, page, tmp_path):
    browser.open(page, "?video=empty").run("$$('#cards .picture')[0].focus()")
    browser.press("Tab", "Enter", "ArrowLeft")
    assert browser.texts("dialog output") == [f"The {DOLLARS} is from 180, 54 to 220, 66."]
    browser.press("ArrowDown", repeats=30)  # which stops at the edge
    browser.press("ArrowLeft")
    browser.press("ArrowRight", "ArrowUp", modifiers=SHIFT)
    browser.press("Enter")
    assert not is_open(browser)
    assert browser.run("return document.activeElement.className") == "draw"
    drawn = downloaded(browser, tmp_path)[BOXES].to_numpy().ravel().tolist()
    assert drawn == [*LONE_PERSON, 177, HEIGHT - 12, 220, HEIGHT - 3]


def test_a_label_keeps_one_right_pair_whether_drawn_or_marked(browser, page):
    def draw(x, then):
        browser.click("#cards .draw")
        browser.drag(PICTURE, (x, 20), (x + 30, 60))
        browser.press(then)

    def marked_and_drawn():
        return [len(browser.texts(f"#cards {of}")) for of in (".say[aria-pressed=true]", ".remove")]

    browser.open(page, "?video=wrong").click("#cards .say.right")
    draw(150, then="Escape")
    assert marked_and_drawn() == [1, 0]
    for x in (150, 200):
        draw(x, then="Enter")
        assert marked_and_drawn() == [0, 1]
    browser.click("#cards .say.right")
    assert marked_and_drawn() == [1, 0]
    draw(150, then="Enter")
    browser.click("#cards .remove")
    assert browser.texts("#chosen") == ["0 corrections, 0 answers."]


def test_a_subject_alone_is_named_so_and_needs_one_box(browser, tmp_path, monkeypatch):
    made = scene()
    for rows in (made.labels, made.truth):
        rows.loc[rows.video == "right.mp4", "object_class"] = ""
    itself = dict(zip(BOXES, LEFT * 2, strict=True)) | {"object": 0, "object_class": ""}
    made.pairs = PAIRS.concat(
        [made.pairs, made.pairs.query("video == 'right.mp4'")[:1].assign(**itself)]
    )
    own = made.evidence.video == "right.mp4"
    made.evidence = EVIDENCE.concat([made.evidence[~own], made.evidence[own][:1].assign(object=0)])
    monkeypatch.chdir(tmp_path)
    browser.open(write_page(*write_results(made=made)), "?video=right")
    assert browser.texts("#cards .pair") == ["0 alone"]
    browser.click("#cards .draw")
    assert browser.texts("dialog .role") == ["person (subject)"]
    browser.drag(PICTURE, (150, 10), (200, 90))
    browser.click("dialog .save")
    assert len(browser.texts("#cards .own .outline")) == 1

    browser.download("#download", tmp_path)
    words = WORDS.model_copy(update={"triplets": (("person", "hold", ""),)})
    [row] = read_corrections(tmp_path / "corrections.csv", made.labels, words).to_dict("records")
    assert [row[name] for name in ("object_class", *BOXES)] == ["", *[150, 10, 200, 90] * 2]
