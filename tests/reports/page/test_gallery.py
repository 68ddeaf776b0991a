"""Using the gallery, by mouse, keys and touch."""

import pytest
from audited_results import SCRIPT
from browser import DESKTOP, PHONE

pytestmark = pytest.mark.slow

WRONG = "?video=wrong"
WIDTH = "node.getBoundingClientRect().width"
# The text of each node whose contrast with all that lies behind it is under 4.5.
FAINT_TEXT = """
const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
function luminance(colours) {
  for (const colour of colours) { pen.fillStyle = colour; pen.fillRect(0, 0, 1, 1); }
  const linear = (level) => (level <= 0.04045 ? level / 12.92 : ((level + 0.055) / 1.055) ** 2.4);
  const [red, green, blue] = pen.getImageData(0, 0, 1, 1).data;
  return 0.2126 * linear(red / 255) + 0.7152 * linear(green / 255) + 0.0722 * linear(blue / 255);
}
const behind = (node) =>
  (node ? [...behind(node.parentElement), getComputedStyle(node).backgroundColor] : []);
return $$(".badge, .note, .say, .iou b, .heat b, a[href], h3 em, small").filter((node) => {
  const levels = [luminance(behind(node)), luminance([getComputedStyle(node).color])];
  return (Math.max(...levels) + 0.05) / (Math.min(...levels) + 0.05) < 4.5;
}).map((node) => node.textContent);
"""


def videos(browser):
    return [place.split(".")[0] for place in browser.texts("#cards .place")]


def focused(browser, expression):
    return browser.each(":focus", expression)[0]


def test_filters_and_orders(browser, page):
    assert browser.open(page).texts("#cards .verdict") == [
        *("wrong", "wrong", "missed", "undetected", "right")
    ]
    for choices, expected in [
        ({"verdict": "wrong"}, ["unsure", "wrong"]),
        ({"object_class": SCRIPT}, ["wrong"]),
        ({"predicates": "hold"}, ["empty", "right", "unsure"]),
        ({"reason": "grounded"}, ["right", "wrong"]),
        ({"reason": "grounded", "object_class": "cup"}, ["right"]),
        ({"verdict": "right", "predicates": "kick"}, []),
        ({"video": " MISS"}, ["missed"]),
    ]:
        browser.choose(**choices)
        assert sorted(videos(browser)) == expected
        browser.choose(**dict.fromkeys(choices, ""))
    browser.choose(order="doubt")
    assert videos(browser) == ["missed", "unsure", "wrong", "right", "empty"]


def test_filters_survive_a_reload_and_follow_back_and_count_within_each_other(browser, page):
    def state():
        return browser.each("#filters [name=verdict], #filters [name=object_class]", "node.value")

    browser.open(page).choose(verdict="wrong", object_class=SCRIPT)
    browser.click("nav a[href='#settings']")
    browser.reload()
    assert (state(), videos(browser)) == (["wrong", SCRIPT], ["wrong"])
    assert {"cup (0)", f"{SCRIPT} (1)"} < set(browser.texts("[name=object_class] option"))
    assert {"wrong (1)", "right (0)"} < set(browser.texts("[name=verdict] option"))
    browser.back()
    browser.back()
    assert (state(), sorted(videos(browser))) == (["wrong", ""], ["unsure", "wrong"])
    assert len(videos(browser.open(page, "?verdict=nonsense&order=none"))) == 5


def test_two_experiments_stand_side_by_side_where_they_differ(browser, page):
    browser.open(page).choose(experiment="sttran_baseline")
    assert set(browser.texts("#cards .reason")) == {"matched by class", "no candidate"}
    browser.choose(differs="sttran_full")
    assert sorted(videos(browser)) == ["missed", "missed", "right", "right", "wrong", "wrong"]
    assert browser.texts("#cards h4") == ["sttran_baseline", "sttran_full"] * 3
    assert "differ on 3 labels" in browser.texts("#differences")[0]


def test_each_prompt_shows_its_attention_map(browser, page):
    def shown():
        return browser.each("#cards .attention", "node.style.display || node.href.baseVal")[0]

    assert browser.open(page, WRONG).texts(".prompt") == [f"{SCRIPT}.", "person that is watching."]
    maps = [shown()]
    for _ in range(2):
        browser.click(".prompt + .prompt")
        maps.append(shown())
    assert [text[:10] for text in maps] == ["data:image", "data:image", "none"]
    assert maps[0] != maps[1]


def test_focus_shows_is_never_trapped_and_goes_on_to_the_added_cards(browser, unboxed_page):
    browser.open(unboxed_page).run("$$('[name=order]')[0].focus()")
    browser.press("Tab")
    assert focused(browser, "node.className") == "picture"
    assert focused(browser, "getComputedStyle(node, '::after').borderTopWidth") == "4px"
    browser.press("x", "Tab")
    assert focused(browser, "[node.className, getComputedStyle(node).outlineWidth]") == [
        "pair",
        "3px",
    ]
    browser.run("$$('#more')[0].focus()")
    browser.press("Enter")
    assert focused(browser, "$$('#cards .picture').indexOf(node)") == 12


def test_a_pair_is_singled_out_by_keys_and_by_touch(browser, page):
    def faded():
        return set(browser.each(".faded", "node.dataset.detection"))

    browser.open(page, WRONG).run("$$('.pair')[0].focus()")
    assert faded() == {"1"}
    browser.press("ArrowDown")
    assert faded() == {"2"}
    browser.open(page, WRONG, PHONE).tap("tr + tr .pair")
    browser.tap("#cards h3")
    assert faded() == {"2"}


@pytest.mark.parametrize("size", [DESKTOP, PHONE])
def test_enlarging_enlarges_opens_at_the_top_and_closes(browser, page, size):
    browser.open(page, WRONG, size)
    for _ in range(2):
        browser.click("#cards .picture")
        small, large = browser.each("#cards image:first-child, dialog image:first-child", WIDTH)
        assert large > 1.9 * small
        assert browser.each("dialog[open]", "node.scrollTop") == [0]
        browser.run(
            "$$('dialog .account')[0].style.height = '200vh'; $$('dialog')[0].scrollTop = 99"
        )
        browser.click("#close")
        assert browser.texts("dialog[open]") == []
        assert focused(browser, "node.className") == "picture"


def test_a_click_on_a_box_lists_only_its_pairs(browser, page):
    browser.open(page, WRONG).click("#cards .picture")
    for listed in (["0 → 1"], ["0 → 2", "0 → 1"]):
        browser.click("dialog .outline[data-detection='1']")
        assert browser.texts("dialog tr:not([hidden]) .pair") == listed


def test_on_a_phone_the_page_fits_and_rows_keep_their_names(browser, page):
    browser.open(page, size=PHONE)
    assert browser.run("return document.documentElement.scrollWidth") == PHONE[0]
    scrolled = browser.run(
        "return $$('.panel').filter((p) => (p.scrollLeft = 999, p.scrollLeft)).length"
    )
    assert scrolled >= 3
    lefts = browser.each(".panel tr > th:first-child", "node.getBoundingClientRect().left")
    assert min(lefts) > 0


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_marks_are_legible_and_pictures_are_named(browser, page, scheme):
    browser.open(page, scheme=scheme).click(".say.right")
    browser.click("tr + tr .say.wrong")
    assert browser.run(FAINT_TEXT) == []
    browser.choose(video="wrong")
    assert browser.texts("#cards .iou") == ["0.00✗", "1.00✓"]
    false, true = browser.each("#cards .iou b", "getComputedStyle(node).color")
    assert false != true
    tree = browser.send("Accessibility.getFullAXTree")["nodes"]
    named = [(node["role"]["value"], node["name"]["value"]) for node in tree if not node["ignored"]]
    assert ("button", f"Enlarge: person watch {SCRIPT}, in wrong.mp4 · frame 1") in named
    assert all(name for role, name in named if role in ("image", "button"))
