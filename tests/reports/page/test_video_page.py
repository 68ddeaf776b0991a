"""Finding one's way about a video's page."""

from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from browser import DESKTOP, PHONE, SHIFT
from scripted_pages import FALLING, HEIGHT, HOLDING, SITTING, WIDTH, box_of, event, write_page
from video_page import accept, choose, is_in_sight

pytestmark = pytest.mark.slow

# More pairs than the graph shows, which all score higher than the cup.
CROWD = [event(("person", "near", "cupboard"), 0, 20, track, 0.9) for track in range(10, 22)]
EVENTS = [event(HOLDING, 2.25, 6), event(HOLDING, 12.5, 15), event(SITTING, 4, 18, 3, 0.95), *CROWD]
PADDING = 40_000_000  # bytes
SEEKED = "return new Promise((done) => player.addEventListener('seeked', () => done()))"


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clip")
    return write_page(folder / "a.mp4", folder, [*EVENTS, event(FALLING, 18, 20, score=0.99)])


def state(browser):
    browser.wait_for("player.readyState > 1 && !player.seeking")
    return browser.run("return [player.currentTime, search.value]"), browser.texts(".said")


def test_the_address_keeps_the_moment_and_the_filter(browser, clip):
    expected = [12.5, "holding cup"], ["person 1 holding cup 2"]
    choose(browser.open(clip), "holding cup", 2)
    address = browser.run("return location.href")
    browser.reload()
    assert state(browser) == expected
    browser.open("about:blank").open(address)
    assert state(browser) == expected

    browser.run(f"player.currentTime = 7; {SEEKED}")  # as the player's own bar does
    browser.reload()
    assert state(browser)[0] == [7, "holding cup"]


def test_a_link_opens_at_its_event(browser, clip):
    browser.open(clip, "#t=12.5&q=person+holding+cup")
    assert state(browser)[0] == [12.5, "person holding cup"]
    assert browser.texts("#told")[0].startswith("person 1 holding cup 2 0:12.5 to 0:15.0")
    browser.run("location.hash = 't=soon&q=chair'")
    browser.wait_for("search.value === 'chair'")
    assert state(browser) == ([12.5, "chair"], ["person 1 sitting on chair 3"])


def test_back_finds_the_filter_applied(browser, clip):
    browser.open(clip).fill("#search", "chair")
    browser.open("about:blank")
    with browser.until("Page.frameNavigated"):
        browser.run("setTimeout(() => history.back())")
    browser.wait_for("document.readyState === 'complete'")
    assert state(browser) == ([0, "chair"], ["person 1 sitting on chair 3"])


def test_the_filter_finds_whole_words(browser, clip):
    browser.open(clip)
    for words, rows in {
        "on": 1,
        "cup": 1,
        "cupboard": 12,
        "2": 1,
        "SITTING_on": 1,
        "ar": 0,
    }.items():
        browser.fill("#search", words)
        assert len(browser.texts("#rows li")) == rows, words


@pytest.mark.parametrize("size", [DESKTOP, PHONE])
def test_a_chosen_event_is_marked_in_the_video_and_the_graph(browser, clip, size):
    browser.open(clip, "#t=3", size)
    assert "person 1 holding cup 2" not in browser.texts(".edge title")
    choose(browser, "cup")
    assert browser.texts(".edge .chosen title") == ["person 1 holding cup 2"]
    lit = browser.run(f"""
        const {{ x, y, width, height }} = player.getBoundingClientRect();
        const scale = Math.min(width / {WIDTH}, height / {HEIGHT});
        const from = [x + (width - {WIDTH} * scale) / 2, y + (height - {HEIGHT} * scale) / 2];
        return $$("#lit rect").map((node) => node.getBoundingClientRect())
            .flatMap(({{ left, top, right, bottom }}) => [left, top, right, bottom])
            .map((at, corner) => (at - from[corner % 2]) / scale);
    """)
    assert lit == pytest.approx([*box_of(1), *box_of(2)], abs=1.5)
    browser.run(f"player.currentTime = 8; {SEEKED}")
    assert browser.texts("#lit rect, .edge .chosen") == []


def test_play_stops_at_the_end_of_the_event(browser, clip):
    choose(browser.open(clip), "cup", 2)
    browser.run("player.playbackRate = 4")
    browser.click("#play")
    browser.wait_for("player.paused && player.currentTime > 13")
    assert 15 <= browser.run("return player.currentTime") < 20


def test_tab_shows_each_event_and_its_times_on_a_phone(browser, clip):
    browser.open(clip, size=PHONE).click("#whole")
    count = len(browser.texts("#rows button"))
    assert count == 16
    for modifiers, presses in [(0, count), (SHIFT, count - 1)]:
        for _ in range(presses):
            browser.press("Tab", modifiers=modifiers)
            assert is_in_sight(browser, "#rows button:focus")
            assert is_in_sight(browser, ".row:focus-within .times")
            [times] = browser.texts(".row:focus-within .times")
            assert f", {times}," in browser.run("return document.activeElement.ariaLabel")
        browser.run("scrollTo(0, 9999)")
    assert browser.run("return document.documentElement.scrollWidth") == PHONE[0]


@contextmanager
def served(folder, handler=SimpleHTTPRequestHandler):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(handler, directory=folder)) as server:
        Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.fixture
def heavy(tmp_path):
    """A folder with a page whose video is too large to arrive at once, which would let it seek."""
    write_page(tmp_path / "a.mp4", tmp_path, EVENTS)
    with (tmp_path / "a.mp4").open("ab") as file:
        file.write(PADDING.to_bytes(4) + b"free" + bytes(PADDING - 8))
    return tmp_path


def test_it_seeks_when_pythons_server_serves_it(browser, heavy):
    with served(heavy) as site:
        browser.open(f"{site}/a.html", "#t=7")
        browser.wait_for("player.currentTime === 7")
        choose(browser, "cup", 2)
        assert state(browser)[0] == [12.5, "cup"]
        assert browser.run("return player.src").startswith("blob:")


def test_it_says_why_it_cannot_seek(browser, heavy):
    class OnlyToPlayers(SimpleHTTPRequestHandler):
        def send_head(self):
            is_fetched = self.headers["Sec-Fetch-Dest"] == "empty"
            return self.send_error(503) if is_fetched else super().send_head()

    with served(heavy, OnlyToPlayers) as site:
        browser.open(f"{site}/a.html")
        browser.wait_for("!unseekable.hidden || !unplayable.hidden")
        assert is_in_sight(browser, "#unseekable")
        choose(browser, "cup", 2)
        assert browser.texts("#sampled") == ["at 0:12.5"]


@pytest.mark.parametrize("size", [DESKTOP, PHONE])
def test_each_of_many_short_events_can_be_picked(browser, tmp_path, size):
    events = [event(HOLDING, start, start + 1) for start in range(100, 300, 2)]
    browser.open(write_page(tmp_path / "a.mp4", tmp_path, events, 600, rate=1), size=size)
    overlaps = "node.getBoundingClientRect().right > node.nextSibling?.getBoundingClientRect().left"
    assert any(browser.each("#rows button", overlaps))
    for _ in range(5):
        browser.click("#closer")
    assert not any(browser.each("#rows button", overlaps))

    browser.click("#whole")
    browser.click("#rows button:nth-of-type(50)")  # or whichever lies over it: the view zooms in
    assert is_in_sight(browser, "[aria-current]")
    for number in (50, 51, 49, 1, 100):
        browser.click(f"#rows button:nth-of-type({number})")
        assert browser.run("return player.currentTime") == 98 + 2 * number
    assert "4:58" in browser.texts("#ticks span")


def test_an_action_with_no_object_reads_as_two_words(browser, clip):
    accept(browser.open(clip), "falling")
    browser.click("#listed summary")
    browser.wait_for("own.children.length")
    assert browser.texts(".said, #told b, .edge .chosen title") == ["person 1 falling"] * 3
    assert browser.texts("#own .go") == ["accepted person falling, 0:18.0 to 0:20.0"]
    assert browser.each(".edge .chosen", "node.lastChild.data") == ["falling 0.99"]
    assert browser.texts(".node title").count("person 1") == len(browser.texts("#lit rect")) == 1


def test_a_draft_is_gone_through_by_question_and_rank(browser, clip, tmp_path):
    events = [
        event(HOLDING, 1, 3, rank=3),
        event(FALLING, 2, 4, rank=2),
        event(HOLDING, 5, 8, rank=2),
        event(HOLDING, 6, 9, track=7, rank=1),
        event(FALLING, 15, 17, rank=1),
    ]
    asked = [FALLING, HOLDING, SITTING]
    browser.open(write_page(clip.with_suffix(".mp4"), tmp_path, events, asked=asked))
    assert "best moments, ranked from 1. They are not yet judged" in browser.texts("#draft")[0]
    assert browser.texts(".label:has(.said)") == [
        "person falling",
        "person holding cup",
        "person sitting on chair no moment found",
    ]
    starts = []
    for _ in range(6):
        browser.press("k")
        starts.append(browser.run("return player.currentTime"))
        assert is_in_sight(browser, "[aria-current]")
    assert starts == [15, 2, 6, 5, 1, 1]
    browser.press(*"jjjj")
    browser.click("#next-question")
    assert browser.texts("#told") == [
        "person 1 holding cup 7 0:06.0 to 0:09.0, rank 1, score 0.50 not judged"
    ]


def test_the_page_names_no_folder_above_the_clips(clip):
    assert clip.parent.parent.name not in clip.read_text()
