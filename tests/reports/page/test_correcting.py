"""From marks and answers in the page, through its download, to the next run's page."""

from itertools import product
from pathlib import Path

import pytest
from audited_results import (
    FALSE,
    FORMULA,
    SCRIPT,
    TRUE,
    WORDS,
    crowded_scene,
    records_of,
    said,
    scene,
    write_page,
    write_results,
)
from browser import PHONE

from boxless.cli.explain import explain
from boxless.scene_graphs.corrections.review import review_queue, reviewed_precision
from boxless.scene_graphs.corrections.table import read_corrections

pytestmark = pytest.mark.slow


def pressed(browser):
    return browser.each("#cards .say[aria-pressed=true]", "node.ariaLabel")


def downloaded(browser, folder, made):
    browser.download("#download", folder)
    return read_corrections(folder / "corrections.csv", made.labels, WORDS)


def test_marks_by_mouse_keys_and_touch_survive_a_reload_and_mend_the_labels(
    browser, page, tmp_path
):
    browser.open(page, "?video=wrong").click("[aria-label='0 → 2 is right']")
    browser.press("ArrowDown", "r")  # which takes the place of the first
    browser.reload()
    assert pressed(browser) == ["0 → 1 is right"]
    browser.open(page, "?video=unsure", PHONE).tap("[aria-label='0 → 2 is wrong']")
    browser.choose(video="missed")
    browser.tap(".rest")
    assert pressed(browser) == ["0 → 1 is wrong"]
    browser.tap(".say.wrong")
    assert browser.texts("#chosen") == ["2 corrections, 0 answers. 2 changes not yet run."]

    rows = downloaded(browser, tmp_path, scene())
    assert f'"\'{FORMULA}"' in (tmp_path / "corrections.csv").read_text(encoding="utf-8")
    before, after = (
        records_of(scene(), corrections=own).labels.set_index("video").verdict
        for own in ([], rows.to_dict("records"))
    )
    assert after[before != after].to_dict() == {"wrong.mp4": "right", "unsure.mp4": "right"}

    browser.run("window.confirm = () => true")
    browser.click("#discard")
    assert browser.texts("#chosen") == ["0 corrections, 0 answers."]


def test_the_next_run_shows_its_corrections(browser, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    given = [
        said("right", (61, 41, 80, 62), "wrong.mp4", object_class=SCRIPT),
        said("wrong", FALSE, "unsure.mp4", object_class=FORMULA),
        said("right", (150, 0, 190, 30), "right.mp4"),
        said("right", TRUE, "elsewhere.mp4"),
    ]
    browser.open(write_page(*write_results(corrections=given)), "?video=wrong")
    assert "used corrections" in browser.texts("#experiments .lacking")[0]
    assert browser.texts("#qualities td")[4] == "3"
    assert "correction Row 2 calls 0 → 1 right. It pins its pair." in browser.texts("#cards p")
    emptied, unknown = browser.texts("#misfits li")
    assert emptied.startswith("Row 4 (right.mp4")
    assert emptied.endswith("its label takes nothing.")
    assert "names no training label" in unknown

    assert pressed(browser) == ["0 → 1 is right"]

    explain("mine", "unsure", out=Path("unsure.png"))
    printed = capsys.readouterr().out
    assert "Corrections: 4 in all, and 1 on this frame." in printed
    assert "correction: Row 3 calls 0 → 2 wrong. It rules its pair out." in printed


def test_a_review_gives_the_same_interval_in_the_page_and_on_the_next_run(
    browser, unboxed_page, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    made = crowded_scene(0, 8)
    browser.open(unboxed_page).click("#cards .say.wrong")  # a correction, which must not count
    browser.click("#yes")
    browser.press("y", "y", "u", "n", "y")
    browser.reload()
    [shown], [asked] = browser.texts("#estimate"), browser.texts("#question .note")
    assert asked.startswith("Match 5 of")

    rows = downloaded(browser, tmp_path, made)
    estimate = reviewed_precision(review_queue(records_of(made).partition, rows, WORDS))
    assert shown == (
        f"Precision 75.0%, and between {estimate['lower']:.1%} and {estimate['upper']:.1%} "
        "with 95% confidence: 3 right of 4 reviewed."
    )

    # Mending the very match that the review found wrong leaves the estimate as it was.
    mended = rows[rows.review & (rows.verdict == "wrong")].assign(review=False)
    given = [*rows.to_dict("records"), *mended.to_dict("records")]
    made.truth = made.truth.head(0)
    browser.open(write_page(*write_results(made=made, corrections=given)))
    assert browser.texts("#estimate") == [shown]
    assert browser.texts("#question .note")[0].startswith(asked)


def test_one_press_gives_one_answer_to_a_match_in_sight(browser, unboxed_page):
    def answers():
        return int(browser.texts("#chosen")[0].split()[2])

    browser.open(unboxed_page).click("#yes", times=3)
    assert answers() == 1
    for expected, (key, flagged) in enumerate(product(("n", "Enter"), (True, False)), 2):
        browser.press(key, repeats=3, flagged=flagged)
        assert answers() == expected
    browser.run("scrollTo(0, document.body.scrollHeight)")
    browser.press("y")  # which only brings the match back
    assert answers() == 5
    browser.press("y")
    assert answers() == 6
    # Safari counts every tap as the first.
    browser.open(unboxed_page, size=PHONE)
    browser.run("for (const _ of [1, 2]) no.dispatchEvent(new MouseEvent('click', { detail: 1 }))")
    assert answers() == 7


def test_a_double_click_or_a_held_key_does_not_take_its_own_mark_back(browser, page):
    browser.open(page, "?video=wrong").click("[aria-label='0 → 2 is wrong']", times=2)
    browser.press("ArrowDown", "r", repeats=1)
    assert pressed(browser) == ["0 → 2 is wrong", "0 → 1 is right"]


def test_r_and_w_mark_the_pair_on_show_and_no_other(browser, page):
    browser.open(page, "?video=wrong").run("$$('.pair')[0].focus()")
    browser.hover("#cards tr + tr .pair")
    assert set(browser.each(".faded", "node.dataset.detection")) == {"2"}
    browser.press("r")
    assert pressed(browser) == ["0 → 1 is right"]
    browser.hover("#cards h3")  # so the focused pair is on show again
    assert set(browser.each(".faded", "node.dataset.detection")) == {"1"}
    browser.press("w")
    assert pressed(browser) == ["0 → 2 is wrong", "0 → 1 is right"]
    browser.run("scrollTo(0, document.body.scrollHeight)")
    browser.press("w")
    browser.run("$$('[name=video]')[0].focus()")
    browser.hover("#cards .pair")
    browser.press("r")  # which is typed
    browser.choose(video="wrong")
    assert pressed(browser) == ["0 → 2 is wrong", "0 → 1 is right"]


def test_the_rest_are_only_the_pairs_that_are_listed(browser, page):
    browser.open(page, "?video=wrong").click("#cards .picture")
    browser.click("dialog .outline[data-detection='1']")
    browser.click("dialog .rest")
    assert pressed(browser) == ["0 → 1 is wrong"]
