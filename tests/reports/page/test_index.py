"""The page of all a study's clips."""

import pytest
from browser import PHONE
from scripted_studies import FALLING, HOLDING, SITTING, clip, event, write_study
from tiny_models import save_untrained, scene
from video_files import write_video

from boxless.cli.predict import predict

pytestmark = pytest.mark.slow
HOSTILE = "<img src=x onerror=alert(1)>" + "long" * 20 + ".mp4"


@pytest.fixture
def index(tmp_path):
    often = (event(HOLDING, start, start + 1) for start in range(0, 12, 2))
    clips = [
        clip(tmp_path, "day-10/a.mp4", 20, *often, event(SITTING, 3, 13)),
        clip(tmp_path, "day-2/a.mp4", 80, event(HOLDING, 62.5, 70.5), event(FALLING, 1, 2)),
        clip(tmp_path, "day-1/calm.mp4", 8),
        clip(tmp_path, HOSTILE, fault="It is <b>corrupt."),
    ]
    return write_study(tmp_path, clips).page


def rows(browser, columns=3):
    cells = f"[...node.cells].slice(0, {columns}).map((cell) => cell.textContent).join('|')"
    return browser.each("#rows tr", cells)


def test_every_clip_is_listed_and_one_that_failed_is_no_zero(browser, index):
    assert rows(browser.open(index), 7) == [
        f"{HOSTILE}|failed It is <b>corrupt.",
        "day-1/calm.mp4|no events|0|0:00.0|0.0%||",
        "day-2/a.mp4|person falling|1|0:01.0|1.3%|0:01.0|0:01.0",
        "day-2/a.mp4|person holding cup|1|0:08.0|10.0%|0:08.0|1:02.5",
        "day-10/a.mp4|person holding cup|6|0:06.0|30.0%|0:01.0|0:00.00:02.00:04.00:06.02 more",
        "day-10/a.mp4|person sitting on chair|1|0:10.0|50.0%|0:10.0|0:03.0",
    ]
    assert browser.texts("#found") == ["4 clips: 2 with events, 1 without, 1 failed."]
    assert browser.texts("#draft") == []
    browser.click("#rows button")
    assert browser.run("return document.activeElement.hash") == "#t=8&q=person+holding+cup"


def test_filters_take_whole_words(browser, index):
    browser.open(index).choose(q="ON", clip="day")
    assert rows(browser) == [
        "day-1/calm.mp4|person sitting on chair|0",
        "day-2/a.mp4|person sitting on chair|0",
        "day-10/a.mp4|person sitting on chair|1",
    ]
    browser.choose(q="", clip="day-1")
    assert rows(browser, 1) == ["day-1/calm.mp4"]
    browser.choose(q="hold", clip="")
    assert rows(browser) == []


def test_it_is_filtered_and_sorted_by_keys_and_the_address_keeps_that(browser, index):
    browser.open(index).press("Tab", "Tab", *"cup", *["Tab"] * 5, "Enter")
    largest_first = ["day-2/a.mp4", "day-10/a.mp4", "day-1/calm.mp4", HOSTILE]
    assert rows(browser, 1) == largest_first
    assert browser.run("return location.hash") == "#q=cup&sort=-total_seconds"
    browser.reload()
    assert rows(browser, 1) == largest_first
    browser.click("[aria-sort=descending] [value=total_seconds]")
    assert rows(browser, 1) == [*largest_first[2::-1], HOSTILE]


def test_it_fits_a_phone(browser, index):
    browser.open(index, "#sort=nonsense&rows=x", PHONE).tap("[value=count]")
    assert rows(browser)[0] == "day-10/a.mp4|person holding cup|6"
    browser.tap("#failed summary")
    rights = browser.each("main *", "node.getBoundingClientRect().right")
    assert max(rights) <= PHONE[0]


def test_a_long_list_comes_in_parts_which_a_reload_keeps(browser, tmp_path):
    clips = [clip(tmp_path, f"{number}.mp4", 8) for number in range(150)]
    assert len(rows(browser.open(write_study(tmp_path, clips).page))) == 100
    browser.click("#more")
    assert browser.run("return document.activeElement.text") == "100.mp4"
    browser.reload()
    assert len(rows(browser)) == 150


def test_a_draft_says_that_its_totals_are_not_findings(browser, tmp_path):
    clips = [clip(tmp_path, "a.mp4", 8, event(HOLDING, 1, 2), is_draft=True)]
    [said] = browser.open(write_study(tmp_path, clips).page).each("#draft", "node.innerText")
    assert "whether or not anything happened" in said


def test_a_start_opens_its_clip_there_and_back_keeps_the_filter(browser, tmp_path):
    pictures = (scene(person=step >= 13) for step in range(30))
    write_video(tmp_path / "in/50% #1 ü?/a:b.mp4", pictures)
    model = save_untrained(tmp_path / "model")
    predict([tmp_path / "in"], model, tmp_path / "out", threshold=0.05, overlay=False)
    browser.open(tmp_path / "out/index.html", "#q=book")
    shown, [text, *_] = rows(browser), browser.texts("#rows .text")
    with browser.until("Page.loadEventFired"):
        browser.click("#rows .first_onset a")
    browser.wait_for("player.readyState")
    assert browser.run("return [player.currentTime, search.value]") == [1.25, text]
    with browser.until("Page.frameNavigated"):
        browser.run("setTimeout(() => history.back())")
    browser.wait_for("document.readyState === 'complete'")
    assert rows(browser) == shown
    assert all("book" in row for row in shown)
