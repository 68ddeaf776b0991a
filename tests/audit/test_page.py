import json
import re
from dataclasses import fields
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from audited_results import DOLLARS, FORMULA, SCRIPT, crowded_scene, records_of, write_results
from browser import evaluate

from boxless.reports.page.gallery import build_gallery
from boxless.reports.page.scene_graphs import SceneGraphFiles, scene_graph_content
from boxless.reports.page.writing import write_report
from boxless.storage.csv_files import write_csv
from boxless.workflow.config import Config
from boxless.workflow.report_plan import ReportPlan

pytestmark = pytest.mark.slow

PAGE = Path("report.html")
USE_THE_GALLERY = """
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((node) => node.textContent);
const videos = () => texts("#cards .note").map((text) => text.split(".")[0]).sort();
function filtered(choices) {
  const form = document.querySelector("#filters");
  form.reset();
  for (const [name, value] of Object.entries(choices)) form.elements[name].value = value;
  form.dispatchEvent(new Event("input"));
  return videos();
}
const answer = {
  verdicts: texts("#cards p:nth-of-type(2) .badge"),
  titles: texts("#cards h3"),
  tables: texts("#precision th, #exclusions td"),
  filtered: %s.map(filtered),
};
filtered({ video: "wrong" });
const layer = document.querySelector("#cards .attention");
const shown = () => (layer.style.display === "none" ? null : layer.getAttribute("href"));
answer.prompts = texts(".prompt");
answer.maps = [shown(), ...[1, 1].map((index) => (all(".prompt")[index].click(), shown()))];
all("#cards tr").at(-1).dispatchEvent(new Event("pointerenter"));
answer.faded = all(".faded").map((mark) => mark.dataset.detection);
document.querySelector("#cards .frame").dispatchEvent(new Event("click"));
answer.enlarged = texts("dialog[open] h3");
return answer;
"""


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_page(files, settings, **options):
    own = {field.name: files[field.name] for field in fields(SceneGraphFiles)}
    content = scene_graph_content(SceneGraphFiles(**own), settings)
    write_report("mine", settings, files["splits"], files["exclusions"], content, PAGE, **options)


def data_of(page):
    return json.loads(re.search('type="application/json">(.*?)</script>', page)[1])


def test_the_gallery_in_a_browser(tmp_path):
    write_page(*write_results())
    filters = [
        ({"verdict": "wrong"}, ["unsure", "wrong"]),
        ({"object_class": SCRIPT}, ["wrong"]),
        ({"predicates": "hold"}, ["empty", "right", "unsure"]),
        ({"reason": "grounded"}, ["right", "wrong"]),
        ({"reason": "grounded", "object_class": "cup"}, ["right"]),
        ({"verdict": "right", "predicates": "kick"}, []),
        ({"video": " MISS"}, ["missed"]),
    ]
    script = USE_THE_GALLERY % json.dumps([choice for choice, _ in filters]).replace("<", r"\x3c")
    seen = evaluate(PAGE, script, tmp_path)
    assert seen["verdicts"] == ["wrong", "wrong", "missed", "undetected", "right"]
    assert seen["filtered"] == [videos for _, videos in filters]
    titles = {f"person watch {SCRIPT}", f"person hold {FORMULA}", f"person hold {DOLLARS}"}
    assert titles < set(seen["titles"])
    assert {SCRIPT, FORMULA, DOLLARS, f"{SCRIPT}: {SCRIPT}"} < set(seen["tables"])
    assert seen["prompts"] == [f"{SCRIPT}.", "person that is watching."]
    of_object, of_subject, hidden = seen["maps"]
    assert of_object.startswith("data:image/")
    assert of_subject not in (of_object, None)
    assert hidden is None
    assert set(seen["faded"]) == {"2"}
    assert seen["enlarged"] == [f"person watch {SCRIPT}"]


def test_without_boxes_each_part_that_needs_them_says_so():
    write_page(*write_results(boxes=False))
    page = PAGE.read_text(encoding="utf-8")
    sections = dict(re.findall(r'<section id="(\w+)">(.*?)</section>', page, re.S))
    lacking = [name for name, text in sections.items() if "without true boxes" in text]
    assert lacking == ["experiments", "thresholds", "precision", "affinity"]
    assert not re.search(r"\b(nan|NaN|None)\b|&lt;NA", "".join(sections.values()))
    assert [card["verdict"] for card in data_of(page)["cards"]] == ["unchecked"] * 5


def test_experiments_stand_beside_models_scored_from_outside():
    files, settings = write_results()
    files["outside"] = [Path("outside/theirs/recall.csv")]
    recall = [
        {"constraint": constraint, "affinity": False, "k": k, "recall": k + 0.5, "recall_std": None}
        for constraint in ("no", "with")
        for k in (10, 20, 50)
    ]
    write_csv(pd.DataFrame(recall), *files["outside"])
    write_page(files, settings)
    table = PAGE.read_text(encoding="utf-8").partition("</table>")[0]
    ours, theirs = (re.findall("<td>(.*?)</td>", row) for row in table.split("<tr>")[-2:])
    assert ours[:3] == ["4", "50.0", "40.0"]  # matches, precision and recall
    assert len(ours) == 10
    assert theirs == ["10.5", "20.5", "50.5"] * 2


def test_the_page_keeps_to_its_size_and_says_what_it_left_out(monkeypatch):
    inputs = write_results()
    write_page(*inputs)
    assert "All 5 labels" in PAGE.read_text(encoding="utf-8")
    limit = PAGE.stat().st_size - 30_000
    monkeypatch.setattr("boxless.reports.page.writing.MAX_BYTES", limit)
    write_page(*inputs)
    page = PAGE.read_text(encoding="utf-8")
    shown = len(data_of(page)["cards"])
    assert PAGE.stat().st_size <= limit
    assert 0 < shown < 5
    assert f"{shown} of 5 labels" in page


def test_a_full_gallery_still_has_every_kind_of_label():
    records = records_of(crowded_scene(0, 200))
    kind = ["verdict", "reason", "object_class"]
    cards = build_gallery(records, 40_000).cards
    assert len(cards) < len(records.labels) / 4
    shown = {tuple(card[name] for name in kind) for card in cards}
    assert shown == set(records.labels[kind].itertuples(index=False))


@pytest.mark.parametrize(
    ("compare", "audited"),
    [(["sttran_baseline", "dsgdetr_ram"], "dsgdetr_ram"), (["sttran_supervised"], "sttran_full")],
)
def test_the_audited_experiment_is_the_first_with_a_matcher(compare, audited):
    plan = ReportPlan(Config.load(overrides={"compare": compare}))
    assert plan.audited("demo").name == audited


@pytest.mark.parametrize(("seeds", "said"), [([3], False), ([3, 4], True)])
def test_localization_says_that_its_figures_are_of_the_first_seed(seeds, said):
    files, _ = write_results()
    config = Config.load(overrides={"datasets": {"mine": {"seeds": seeds, "compare": ["mil"]}}})
    settings = ReportPlan(config).page_settings(
        SimpleNamespace(dataset="mine", task="localization")
    )
    card = {"image": "a", "class_name": "cup", "iou": None, "nearest": [], "panels": []}
    figures = {("mil", "CorLoc"): {None: 50.0}}
    content = {"classes": [], "figures": figures, "boxes": 1, "cards": [card]}
    write_report("mine", settings, files["splits"], files["exclusions"], content, PAGE)
    assert ("Methods <small>of the first seed" in PAGE.read_text()) == said
