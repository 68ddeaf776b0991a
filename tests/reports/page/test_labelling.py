"""From the marks on videos' pages to a labels.csv."""

import csv
import shutil

import pytest
from annotation_files import read
from browser import DESKTOP, PHONE
from scripted_pages import FALLING, HOLDING, SITTING, event, write_page
from tiny_models import save_untrained, scene
from video_files import write_video
from video_page import accept, add, choose, download_labels, move, reject, tick_everything_marked

from boxless.cli.predict import predict

pytestmark = pytest.mark.slow

EVENTS = [event(HOLDING, 2.25, 6), event(HOLDING, 12.5, 15), event(SITTING, 4, 18, 3)]
HOSTILE = '=</script><img src=x onerror=alert(1)> "é"'


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    folder = tmp_path_factory.mktemp("film")
    return write_page(folder / "a.mp4", folder, EVENTS).with_suffix(".mp4")


@pytest.fixture
def page_of(film, tmp_path):
    def written(name="a.mp4", events=EVENTS, folder="clips", out="found"):
        file = tmp_path / folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(film, file)
        return write_page(file, tmp_path / out, events, name=file.relative_to(tmp_path / folder))

    return written


@pytest.fixture
def downloaded(browser, tmp_path):
    """The rows of the download, which the workflow's reader must take as they are."""

    def rows(root="clips"):
        file = download_labels(browser, tmp_path / root)
        rows.reading = read("table", tmp_path / root)
        header, *cells = csv.reader(file.read_text("utf-8-sig").splitlines())
        assert " ".join(header) == "video subject predicate object start end answer partly_labelled"
        return [",".join(row) for row in cells]

    return rows


def test_marks_of_every_kind_outlast_a_reload_and_become_labels(browser, page_of, downloaded):
    accept(browser.open(page_of()), "cup")
    reject(browser, "cup", 2)
    choose(browser, "chair")
    move(browser, 5, 17.5)
    add(browser, " Person", "falling", "", 18, 19.5)
    browser.reload()
    assert browser.texts("#held") == ["4 marks of 1 clip"]
    assert downloaded() == [
        "a.mp4,person,holding,cup,2.25,6,yes,yes",
        "a.mp4,person,sitting on,chair,5,17.5,yes,yes",
        "a.mp4,person,holding,cup,12.5,15,no,yes",
        "a.mp4,person,falling,,18,19.5,yes,yes",
    ]
    assert not downloaded.reading.frames.outside_spans.any()
    assert FALLING in downloaded.reading.vocabulary.triplets

    tick_everything_marked(browser)
    browser.reload()
    assert all(row.endswith(",no") for row in downloaded())
    assert downloaded.reading.frames.outside_spans.any()


def test_keys_alone_mark_move_add_and_undo(browser, page_of, downloaded):
    browser.open(page_of()).press("k", "ArrowRight", "s", "k", "y", "u", "k", "n")
    browser.press("ArrowRight", "ArrowRight", "e")
    browser.run("$$('#adding summary')[0].focus()")
    browser.press("Enter", "Tab", *"nun", "Tab", *"yes", "Tab", *"key", "Enter", "ArrowRight", "e")
    assert downloaded() == [
        "a.mp4,person,holding,cup,2.5,6,yes,yes",
        "a.mp4,person,holding,cup,12.5,13,no,yes",
        "a.mp4,nun,yes,key,13,13.25,yes,yes",
    ]


@pytest.mark.parametrize("size", [DESKTOP, PHONE])
def test_an_end_is_dragged_and_never_past_the_other(browser, page_of, downloaded, size):
    browser.open(page_of(), size=size)
    press = browser.tap if size == PHONE else browser.click
    second = browser.run("return ticks.getBoundingClientRect().width / 20")
    press("#rows button")
    browser.slide(".grip.end", 3 * second, by_touch=size == PHONE)
    press("#rows button:nth-of-type(2)")
    press("#no")
    browser.slide(".grip.start", 5 * second, by_touch=size == PHONE)
    first, second = (row.split(",")[4:7] for row in downloaded())
    assert (first[0], float(first[1]), first[2]) == ("2.25", pytest.approx(9, abs=0.1), "yes")
    assert second == ["14.75", "15", "no"]


def test_typed_ends_stay_in_order_and_in_the_video(browser, page_of):
    choose(browser.open(page_of()), "cup")
    for typed, span in [
        ({"start": 10}, [10, 13.75]),
        ({"end": 999}, [10, 20]),
        ({"start": 999}, [19.75, 20]),
        ({"end": -1}, [0, 0.25]),
        ({"end": ""}, [0, 0.25]),
    ]:
        move(browser, **typed)
        assert browser.each("#start, #end", "node.valueAsNumber") == span


def test_a_rejection_yields_to_an_accepted_span_of_its_triplet(browser, page_of, downloaded):
    events = [event(HOLDING, 4, 8), event(HOLDING, 2, 12, 5), event(HOLDING, 3.9, 7, 6)]
    browser.open(page_of(events=[*events, event(SITTING, 0, 20, 3)]))
    accept(browser, "cup 2")
    for words in ("cup 5", "cup 6", "chair"):
        reject(browser, words)
    assert downloaded() == [
        "a.mp4,person,sitting on,chair,0,20,no,yes",
        "a.mp4,person,holding,cup,2,4,no,yes",
        "a.mp4,person,holding,cup,8,12,no,yes",
        "a.mp4,person,holding,cup,4,8,yes,yes",
    ]
    reject(browser, "cup 2")
    assert "a.mp4,person,holding,cup,2,12,no,yes" in downloaded()


def test_marks_are_listed_removed_and_brought_back(browser, page_of, downloaded):
    browser.open(page_of()).click("#listed summary")
    reject(browser, "cup", 2)
    accept(browser, "chair")
    listed = [
        "accepted person sitting on chair, 0:04.0 to 0:18.0",
        "rejected person holding cup, 0:12.5 to 0:15.0",
    ]
    assert browser.texts("#own .go") == listed
    browser.click("#own li:last-child .go")  # which the filter hides
    assert browser.run("return [player.currentTime, search.value]") == [12.5, ""]
    browser.click("#own .remove")
    assert downloaded() == ["a.mp4,person,holding,cup,12.5,15,no,yes"]
    browser.click("#undo")
    assert browser.texts("#own .go") == listed
    browser.press("u", "u")
    assert browser.texts("#held") == ["0 marks of 0 clips"]
    assert browser.each("#download", "node.disabled") == [True]


def test_marks_outlast_other_events_and_other_tracks(browser, page_of, downloaded):
    accept(browser.open(page_of()), "cup")
    reject(browser, "chair")
    before = downloaded()
    again = [event(FALLING, 0, 1), event(HOLDING, 1, 2, 8), event(HOLDING, 2.25, 6, 8)]
    browser.open(page_of(events=again))
    assert browser.each("#rows :is(.yes, .no)", "node.ariaLabel") == [
        "person sitting on chair, 0:04.0 to 0:18.0, your own mark, rejected",
        "person 1 holding cup 8, 0:02.3 to 0:06.0, score 0.50, accepted",
    ]
    assert downloaded() == before


def test_one_download_holds_the_clips_of_one_folder_of_results(browser, page_of, downloaded):
    accept(browser.open(page_of(out="found/elsewhere")), "chair")
    reject(browser.open(page_of("day 2/a.mp4")), "cup")
    tick_everything_marked(browser.open(page_of("empty.mp4", [])))
    accept(browser.open(page_of()), "cup", 2)
    assert browser.texts("#held") == ["2 marks of 3 clips"]
    assert downloaded() == [
        "a.mp4,person,holding,cup,12.5,15,yes,yes",
        "day 2/a.mp4,person,holding,cup,2.25,6,no,yes",
        "empty.mp4,person,holding,cup,,,no,no",
    ]
    browser.click("#listed summary")
    browser.wait_for("others.children.length")
    browser.run("window.confirm = () => true")
    browser.click("#others .remove")
    assert browser.texts("#held") == ["1 mark of 2 clips"]


def test_clips_of_one_name_from_two_folders_stay_apart(browser, page_of, downloaded):
    accept(browser.open(page_of(folder="clips/monday")), "cup")
    browser.open(page_of(folder="clips/friday"))
    assert browser.texts("#rows .yes") == []
    reject(browser, "cup")
    assert downloaded() == [
        "friday/a.mp4,person,holding,cup,2.25,6,no,yes",
        "monday/a.mp4,person,holding,cup,2.25,6,yes,yes",
    ]


def test_two_tabs_keep_each_others_marks(browser, page_of, downloaded):
    browser.open(page := page_of())
    with browser.another_tab() as other:
        accept(other.open(page), "cup")
    reject(browser, "chair")
    assert [row.split(",")[6] for row in downloaded()] == ["yes", "no"]


def test_users_words_stay_text_in_the_page_and_the_table(browser, page_of, downloaded):
    accept(browser.open(page_of("-1 é.mp4", [event(("person", "@ing", HOSTILE), 1, 2)])), "person")
    add(browser, "+cat", "eyeing", HOSTILE, 3, 4)
    browser.click("#listed summary")
    assert browser.texts("#told b") == [f"+cat eyeing {HOSTILE}"]
    assert downloaded() == [
        f"'-1 é.mp4,person,'@ing,'{HOSTILE},1,2,yes,yes",
        f"'-1 é.mp4,'+cat,eyeing,'{HOSTILE},3,4,yes,yes",
    ]
    assert set(downloaded.reading.frames.video) == {"-1 é.mp4"}
    assert downloaded.reading.vocabulary.triplets == (
        ("+cat", "eyeing", HOSTILE),
        ("person", "@ing", HOSTILE),
    )


def test_words_that_the_reader_would_refuse_are_not_added(browser, page_of, downloaded):
    browser.open(page_of())
    lists, marks = ("person", "holding, carrying", "cup"), ("person", "holding", "?")
    for words in [lists, marks, (" ", "falling", ""), ("person", "sitting on", "")]:
        add(browser, *words, None, None)
        assert browser.texts("#held") == ["0 marks of 0 clips"]
    add(browser, "person", "sitting on", "No object", 1, 2)
    assert browser.texts("#told b") == ["person sitting on"]
    assert downloaded() == ["a.mp4,person,sitting on,no object,1,2,yes,yes"]


def test_a_browser_that_keeps_nothing_says_so_and_still_downloads(browser, page_of, downloaded):
    browser.open(page_of()).run("Storage.prototype.setItem = () => { throw new Error('full'); }")
    accept(browser, "cup")
    assert browser.each("#unsaved", "node.hidden") == [False]
    assert downloaded() == ["a.mp4,person,holding,cup,2.25,6,yes,yes"]


def test_marks_outlast_predicting_a_folder_again(browser, tmp_path, downloaded):
    model, clips, out = save_untrained(tmp_path / "model"), tmp_path / "clips", tmp_path / "found"
    write_video(clips / "day" / "a.mov", (scene(step // 2) for step in range(20)))
    predict([clips], model, out, threshold=0.05, overlay=False)
    accept(browser.open(out / "day" / "a.html"), "person")
    [row] = downloaded()
    assert row.startswith("day/a.mov,")
    predict([clips], model, out, threshold=1, overlay=False)
    browser.reload()
    assert len(browser.texts("#rows button")) == 1
    assert downloaded() == [row]
