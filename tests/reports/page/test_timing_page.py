"""How the page, the summary and a run's ending show timing."""

from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest
from audited_results import FORMULA, SCRIPT, write_page, write_results, write_timing
from browser import DESKTOP, PHONE
from scored_scenes import result
from timed_scenes import events, frames, span, spans

from boxless.metrics.comparison import compare
from boxless.reports.page.timeline import MOST_BARS, MOST_VIDEOS, timelines
from boxless.reports.summary import RECALL, ExperimentResult, summary
from boxless.reports.usual_table import UsualTable
from boxless.storage.csv_files import write_csv
from boxless.workflow.terminal.figures import headline_figures

pytestmark = pytest.mark.slow

TIMING = Path("results/mine/sttran_full/timing.csv")


@pytest.fixture(scope="module")
def timed_page(tmp_path_factory):
    """Of a dataset with spans and no boxes."""
    with chdir(tmp_path_factory.mktemp("timed")):
        files, settings = write_results(boxes=False)
        odd = {"video": "w" * 90 + SCRIPT, "object_class": SCRIPT}
        true = spans(span(2, 6), span(0, 5, **odd), span(0, 2, object_class=FORMULA))
        found = events(span(2, 5), span(8, 10), span(1, 2, predicate="kick"))
        write_timing(files, pd.concat([frames(10), frames(10, odd["video"])]), true, found)
        yield write_page(files, settings)


def test_the_page_gives_the_means_and_each_triplet(browser, timed_page):
    browser.open(timed_page)
    assert browser.texts("#timings td") == ["18.3", "18.3", "50.0", "33.3", "2", "1"]
    assert browser.texts("#timing .scrolls tbody th") == [
        f"person hold {name}" for name in (SCRIPT, FORMULA, "cup")
    ]
    assert "Timing" in browser.texts("nav a")


@pytest.mark.parametrize("size", [DESKTOP, PHONE])
def test_true_and_found_spans_share_an_axis_and_are_also_in_words(browser, timed_page, size):
    browser.open(timed_page, size=size)
    first = ".timeline[open] figure:first-of-type"
    assert browser.texts(f"{first} .lane") == [
        "true 2.0–6.0 s",
        "sttran_full 2.0–5.0 s (matched), 8.0–10.0 s",
    ]
    seconds = "Math.round(10 * node[side] / node.parentNode.offsetWidth)"
    places = browser.each(f"{first} i", f"['offsetLeft', 'offsetWidth'].map((side) => {seconds})")
    assert places == [[2, 4], [2, 3], [8, 2]]
    assert browser.each(f"{first} i", "node.className") == ["true", "right", "wrong"]
    browser.run("$$('#timing details').forEach((node) => (node.open = true))")
    assert browser.run("return document.documentElement.scrollWidth") <= size[0]


def test_the_keyboard_opens_the_next_video(browser, timed_page):
    browser.open(timed_page).run("$$('.timeline summary')[0].focus()")
    browser.press("Tab", "Enter")
    assert browser.each(".timeline", "node.open") == [True, True]


def test_a_dataset_without_spans_has_no_such_section(browser, page):
    assert browser.open(page).texts("#timing, a[href='#timing']") == []


def test_the_timelines_have_a_limit():
    def laid_out(videos, each):
        true = spans(*(span(0, 1, video=f"{n}") for n in range(videos) for _ in range(each)))
        shown, is_whole = timelines(pd.concat(frames(1, f"{n}") for n in range(videos)), true, {})
        return len(shown), is_whole

    assert laid_out(MOST_VIDEOS, 1) == (MOST_VIDEOS, True)
    assert laid_out(MOST_VIDEOS + 1, 1) == (MOST_VIDEOS, False)
    assert laid_out(3, MOST_BARS // 2) == (2, False)


@pytest.mark.usefixtures("timed_page")
def test_the_summary_has_timing_with_recall_or_without():
    unboxed = ExperimentResult("sttran_full", pd.DataFrame(columns=RECALL), variant="full")
    rows = summary([unboxed], timing_files=[TIMING])
    assert rows[["experiment", "event_precision"]].to_numpy().tolist() == [["sttran_full", 50]]
    text = UsualTable(rows, {}, compare({})).markdown()
    assert r"| sttran\_full | 18.3 | 18.3 | 50.0 | 33.3 |" in text
    boxed = summary([result("sttran_full")], timing_files=[TIMING])
    assert boxed.event_precision.tolist() == [50] * len(result("sttran_full").recall)


@pytest.mark.usefixtures("timed_page")
def test_the_ending_shows_timing_and_says_why_there_is_no_recall():
    write_csv(pd.DataFrame(columns=RECALL), recall := TIMING.with_name("recall.csv"))
    of_boxes, of_spans = headline_figures([recall, TIMING])
    assert of_boxes.endswith("no boxes")
    assert of_spans.splitlines()[:2] == [
        "                  frame AP  chance  event precision  event recall",
        "mine/sttran_full      18.3    18.3             50.0          33.3",
    ]
