"""What the page says, and how it chooses what to hold."""

import json
import re
import shlex
from pathlib import Path

import pytest
import yaml
from audited_results import (
    DOLLARS,
    FORMULA,
    LATER_FRAMES,
    SCRIPT,
    TRUE,
    by_class,
    crowded_scene,
    records_of,
    said,
    scene,
    write_page,
    write_results,
)
from browser import evaluate

from boxless.config.configuration import Config
from boxless.core.boxes import BOXES
from boxless.reports.page.exclusions import by_cause
from boxless.reports.page.gallery import Matching, build_gallery
from boxless.scene_graphs.audit.causes import left_out_by_truth
from boxless.scene_graphs.audit.records import differing
from boxless.tables import EXCLUSIONS, PREDICTIONS, WEAK_LABELS
from boxless.workflow.stages.report import ReportPage

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def data_of(page):
    return json.loads(re.search('id="data" type="application/json">(.*?)</script>', page)[1])


def test_it_states_the_winner_and_the_protocol_and_keeps_the_two_recalls_apart(browser, page):
    browser.open(page)
    assert (
        "sttran_full has the highest, 70.0, but cannot be told from sttran_baseline or theirs."
        in browser.texts("#winner")[0]
    )
    [protocol] = browser.texts("#protocol")
    for words in (
        "scene graph detection",
        "(IoU) of at least 0.5",
        "With constraint, a",
        "test split",
        "fewer than 6 videos",
    ):
        assert words in protocol
    *_, ours, theirs = browser.each(
        "#recalls tr", "[...node.cells].map((cell) => cell.textContent)"
    )
    assert ours == ["sttran_full seeds 0, 1", *["30.0 ± 14.1"] * 3, *["70.0 ± 14.1"] * 3]
    assert theirs == ["theirs given to boxless score", *["10.5", "20.5", "50.5"] * 2]
    assert browser.texts("#qualities thead th")[1:4] == [
        "Matches",
        "Label precision",
        "Label recall",
    ]
    assert browser.texts("#qualities tr:last-child td")[:3] == ["4", "50.0", "40.0"]
    assert "Recall" not in browser.texts("th")


def test_a_clear_winner_alone_is_bold(browser):
    made = crowded_scene(0, 60)
    files, settings = write_results(made=made, compare=["sttran_baseline", "sttran_full"])
    PREDICTIONS.write(PREDICTIONS.from_rows(), files["predictions"][0])
    browser.open(write_page(files, settings))
    assert re.search(r"sttran_full wins: .* \(95% interval: ", browser.texts("#winner")[0])
    assert browser.each("#recalls tbody tr", "node.querySelectorAll('b').length") == [0, 6]


def test_each_word_on_a_card_is_explained_in_the_gallery(browser, page):
    browser.open(page)
    assert set(browser.texts("#cards .badge")) < set(browser.texts("#terms dt"))
    assert {"score", "reliability"} < set(browser.texts("#gallery > p b"))


def test_users_words_stay_text(browser, page):
    browser.open(page)
    titles = {f"person watch {SCRIPT}", f"person hold {FORMULA}", f"person hold {DOLLARS}"}
    assert titles < set(browser.texts("#cards h3"))
    listed = browser.texts("#precision th, #exclusions li")
    assert {SCRIPT, FORMULA, DOLLARS, f"{SCRIPT}: {SCRIPT}"} < set(listed)


def test_without_boxes_each_part_that_needs_them_says_so(browser, unboxed_page):
    sections = dict(browser.open(unboxed_page).each("section", "[node.id, node.innerText]"))
    lacking = [name for name, text in sections.items() if "given without true boxes" in text]
    assert lacking == ["experiments", "thresholds", "precision", "affinity"]
    assert not re.search(r"\b(nan|NaN|None|undefined)\b|<NA", "".join(sections.values()))
    assert "have seen" not in sections["thresholds"]


def test_photographs_are_not_called_videos(unboxed_page, tmp_path):
    shown = "#splits, #gallery > p, #filters, .place, #question, #exclusions"
    words = evaluate(unboxed_page, f"return $$('{shown}').map((n) => n.innerText).join()", tmp_path)
    assert "Train: 8 pictures." in words
    assert not re.search(r"video|frame \d", words, re.I)


def test_exclusions_name_every_frame_with_its_cause_and_lead_to_its_card(browser, page):
    browser.open(page)
    missing = f"the object is missing, since no {DOLLARS} was detected"
    cause = f"11 left out of training sttran_full: {missing}"
    frames = ", ".join(map(str, [1, *LATER_FRAMES]))
    assert f"{cause} empty.mp4, frames {frames}" in browser.texts("#exclusions details")
    assert "the matcher rejected every candidate" in browser.texts("#exclusions b")
    with browser.until("Page.loadEventFired"):
        browser.click("#exclusions [data-experiment=sttran_baseline] a[href]")
    assert browser.texts("#cards .place") == ["empty.mp4 · frame 1 · label 0"]
    assert browser.each("[name=experiment]", "node.value") == ["sttran_baseline"]


@pytest.mark.parametrize("compare", ["sttran_full", "sttran_baseline"])
def test_a_label_that_took_nothing_is_listed_though_its_frame_is_trained_on(browser, compare):
    made = scene()
    lost = made.labels.head(1).assign(label=1, object_class=SCRIPT)
    made.labels = WEAK_LABELS.concat([made.labels, lost])
    browser.open(write_page(*write_results(made=made, compare=[compare])))
    cause = (
        f"1 left out of training {compare}: the object is missing, since no {SCRIPT} was detected"
    )
    listed = f"{cause} right.mp4, frame 1: person hold {SCRIPT}"
    assert listed in browser.texts("#exclusions details")


def test_a_supervised_experiment_lists_its_unboxed_and_undetected_labels():
    labels = records_of(scene()).decisions.set_index("video")
    own = labels.loc[["right.mp4", "missed.mp4"]].reset_index()
    rows = left_out_by_truth(EXCLUSIONS.from_rows(), own, labels.reset_index())
    assert dict(zip(rows.video, rows.reason, strict=True)) == {
        "missed.mp4": "no pair overlaps its true one",
        **dict.fromkeys(["empty.mp4", "unsure.mp4", "wrong.mp4"], "it has no boxes"),
    }


@pytest.mark.parametrize(
    "config",
    [
        "datasets:\n    mine:\n        format: table\n        root: data\nseeds: [1]\n",
        "datasets: {mine: {format: table, root: data, corrections: null}}\n",
    ],
)
def test_the_setting_can_be_pasted_at_the_end_of_config_yaml(browser, page, config):
    [lines] = browser.open(page).each("#setting", "node.innerText")
    Path("config.yaml").write_text(config + lines)
    entry = Config.load().dataset("mine")
    assert (entry.root, entry.corrections) == (Path("data"), Path("corrections.csv"))


def test_the_page_names_no_folder(browser, tmp_path, monkeypatch):
    (folder := tmp_path / "O'Brien, secret study").mkdir()
    monkeypatch.chdir(folder)
    given = [said("right", TRUE, "right.mp4")]
    start = {"init": "../secret models/first"}
    files, settings = write_results(corrections=given, training=start)
    reasons = {
        f"{folder}/mine/a.mp4 is cut short.": "…/a.mp4 is cut short.",
        "No '/srv/secret disk/b.png': see /srv/secret/c": "No '…/b.png': see …/c",
        "1/2 of a cup / glass / mug": "1/2 of a cup / glass / mug",
    }
    dropped = EXCLUSIONS.from_rows({"video": "v", "reason": each} for each in reasons)
    EXCLUSIONS.write(dropped, files["exclusions"][0])
    page = write_page(files, settings)
    assert not re.search(f"secret|{tmp_path.name}", page.read_text(encoding="utf-8"))
    assert set(reasons.values()) < set(browser.open(page).texts("#exclusions b"))
    assert "init: …/first" in browser.texts("#settings")[0]


def test_too_many_exclusions_leave_the_rare_causes_whole(monkeypatch):
    monkeypatch.setattr("boxless.reports.page.exclusions.MOST_NAMES", 10)
    rows = EXCLUSIONS.from_rows({"video": f"{n}", "reason": "ab"[n < 3]} for n in range(23))
    causes = by_cause({"the dataset": rows})
    assert [(c.reason, len(c.items), c.unnamed) for c in causes] == [("a", 7, 13), ("b", 3, 0)]


def test_a_cell_of_the_sweep_gives_its_figures_and_a_command_that_applies_it(browser, page):
    browser.open(page)
    assert browser.texts("#sweep .configured") == ["50.0 / 40.04"]
    browser.click("#sweep .configured")
    browser.press(*["ArrowUp"] * 3, "ArrowRight")
    assert browser.texts("#cell") == [
        "τ_r = 0 and τ_gs = 0.3: 3 matches, label precision 33.3%, label recall 20.0%, F1 25.0%."
    ]
    assert "have seen the training split's true boxes" in browser.texts(".applying")[0]
    *start, setting = shlex.split(browser.texts("#command")[0])
    assert start == ["boxless", "run", "--cores", "2", "results/mine/report.html", "--config"]
    typed = yaml.load(setting.replace("=", ": ", 1), yaml.BaseLoader)
    config = Config.load([page.with_name("config.yaml")], typed)
    assert dict(config.experiment("mine", "sttran_full").ram) == {"tau_r": 0, "tau_gs": 0.3}


def test_the_page_keeps_to_its_size_and_says_what_it_left_out(monkeypatch):
    inputs = write_results()
    page = write_page(*inputs)
    assert "All 5 labels" in page.read_text(encoding="utf-8")
    limit = page.stat().st_size - 30_000
    monkeypatch.setattr("boxless.reports.page.writing.MAX_BYTES", limit)
    text = write_page(*inputs).read_text(encoding="utf-8")
    shown = len(data_of(text)["cards"])
    assert page.stat().st_size <= limit
    assert 0 < shown < 5
    assert f"{shown} of 5 labels" in text


def test_a_full_gallery_still_has_every_kind_of_label_and_the_most_doubtful():
    records = records_of(crowded_scene(0, 200))
    kind = ["verdict", "reason", "object_class"]
    cards = build_gallery([Matching([], "", records)], records.partition[:0], 50_000).cards
    assert len(cards) < len(records.labels) / 4
    shown = {tuple(card[name] for name in kind) for card in cards}
    assert shown == set(records.labels[kind].itertuples(index=False))
    assert sum(card["doubt"] == 1 for card in cards) > len(cards) / 3


def test_another_detectors_boxes_differ_only_where_they_do_not_overlap():
    made = crowded_scene(0, 10)
    ours, every = records_of(made), records_of(by_class(made))
    made.pairs[BOXES] += 1
    shifted = records_of(made)
    assert differing(ours, shifted, same_detector=False).empty
    assert len(differing(ours, shifted, same_detector=True)) == (ours.decisions.matches > 0).sum()
    fewer = ours.decisions.matches != every.decisions.matches
    assert len(differing(ours, every, same_detector=True)) == fewer.sum() > 0


@pytest.mark.parametrize(
    ("compare", "matchings"),
    [
        (
            ["sttran_baseline", "dsgdetr_ram", "sttran_pals", "sttran_full", "strict"],
            [["dsgdetr_ram", "sttran_full"], ["sttran_baseline", "sttran_pals"], ["strict"]],
        ),
        (["sttran_supervised"], [["sttran_full"], ["sttran_supervised"]]),
        (["strict"], [["strict"]]),
    ],
)
def test_the_gallery_starts_with_the_first_experiment_that_has_a_matcher(compare, matchings):
    strict = {"strict": {"extends": "sttran_full", "ram": {"tau_r": 0.9}}}
    config = Config.load(overrides={"compare": compare, "experiments": strict})
    settings = ReportPage(config, "demo").settings()
    assert [each["experiments"] for each in settings["matchings"]] == matchings
    own = ["experiments", "strict"] if compare == ["strict"] else ["datasets", "demo"]
    assert settings["audited"]["place"] == own
