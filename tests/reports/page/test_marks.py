"""What a long sitting with the report needs: a bar out of the way, Back, and a list of marks."""

import pytest
from audited_results import FALSE, SCRIPT, TRUE, WORDS, said, scene, write_page, write_results
from browser import DESKTOP, PHONE

from boxless.scene_graphs.corrections.table import read_corrections

pytestmark = pytest.mark.slow


def listed(browser):
    return list(zip(*(browser.texts(f"#marked {of}") for of in (".badge", ".undo")), strict=True))


def pressed(browser):
    return browser.each("#cards .say[aria-pressed=true]", "node.ariaLabel")


def test_the_bar_never_covers_yes_and_no(browser, unboxed_page):
    browser.open(unboxed_page, size=PHONE).tap("#yes")
    covered = browser.run("""return [0, 20, 40, 60, 80].filter((gap) => {
        scrollBy(0, yes.getBoundingClientRect().bottom + gap - innerHeight);
        return !isInSight(yes) || !isInSight(no);
    })""")
    assert covered == []
    browser.run("cards.scrollIntoView()")
    assert browser.run("return isInSight(byId('download'))")


@pytest.mark.parametrize("size", [DESKTOP, PHONE])
def test_back_closes_an_enlarged_card_and_closing_leaves_no_step_behind(browser, page, size):
    def state():
        return browser.run("return [enlarged.open, location.search]")

    browser.open(page, size=size).choose(video="wrong")
    browser.click("#cards .picture")
    height = browser.run("return scrollY")
    browser.click("dialog .draw")  # another view in the same dialog
    browser.back()
    assert state() == [False, "?video=wrong"]
    assert browser.run("return [scrollY, document.activeElement.className]") == [height, "picture"]

    browser.press("Enter")
    browser.run("""return new Promise((done) => {
        enlarged.onclose = () => $$('#cards .picture')[0].click();  // before the history has moved
        onpopstate = () => done(enlarged.onclose = null);
        enlarged.close();
    })""")
    assert state() == [True, "?video=wrong"]
    browser.press("Escape")
    browser.wait_for("!history.state")
    browser.back()
    assert state() == [False, ""]


def test_marks_are_listed_and_can_be_undone_and_redone_by_keys(browser, page, tmp_path):
    browser.open(page, "?video=wrong")
    assert browser.each("#marks, #to-marks", "node.hidden") == [True, True]
    browser.click("[aria-label='0 → 2 is wrong']")
    browser.click("[aria-label='0 → 1 is right']")
    browser.click("#no")
    browser.reload()
    browser.click("#to-marks")
    assert listed(browser) == [("no", "Undo"), ("right", "Undo"), ("wrong", "Undo")]
    assert browser.texts("#marked h3")[1] == f"person watch {SCRIPT}"
    lefts = browser.each("#marked .outline.object rect:first-child", "node.x.baseVal.value")
    assert lefts[1:] == [TRUE[0], FALSE[0]]

    browser.press("Tab", "Tab", "Enter", "Tab", "Tab", "Enter")
    assert listed(browser) == [("undone", "Redo"), ("undone", "Redo"), ("wrong", "Undo")]
    assert pressed(browser) == ["0 → 2 is wrong"]
    assert browser.texts("#estimate") == ["No match has been reviewed yet."]
    browser.press("Enter")
    browser.download("#download", tmp_path)
    rows = read_corrections(tmp_path / "corrections.csv", scene().labels, WORDS)
    assert rows[["object_x1", "verdict"]].to_numpy().tolist() == [[300, "wrong"], [60, "right"]]


def test_the_rows_of_the_table_are_listed_too_on_a_phone(browser, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    given = [said("right", TRUE, f"elsewhere-{n}.mp4") for n in range(12)]
    given.append(said("wrong", FALSE, "wrong.mp4", object_class=SCRIPT))
    browser.open(write_page(*write_results(corrections=given)), "?video=wrong", PHONE)
    browser.tap("#to-marks")
    browser.tap("#more-marks")
    assert listed(browser) == [("wrong", "Take back"), *[("right", "Take back")] * 12]
    assert browser.run("return document.documentElement.scrollWidth") == PHONE[0]
    browser.tap("#marked .undo")
    assert (listed(browser)[0], pressed(browser)) == (("taken back", "Undo"), [])
    browser.click("#marked .undo")
    assert pressed(browser) == ["0 → 2 is wrong"]
    assert browser.texts("#chosen") == ["13 corrections, 0 answers."]
    browser.tap("#marked .picture")
    assert browser.texts("dialog[open] .badge") == ["wrong"]
