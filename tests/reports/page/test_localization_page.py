"""Localization's gallery."""

from contextlib import chdir
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from browser import PHONE
from PIL import Image

from boxless.config.configuration import Config
from boxless.localization.tables import CHOSEN_BOXES, CLASSES, IMAGES, TRUE_BOXES
from boxless.reports.page.localization import LocalizationFiles, localization_content
from boxless.reports.page.writing import write_report
from boxless.storage.csv_files import write_csv
from boxless.storage.image_arrays import write_image_arrays
from boxless.tables import WEAK_LABELS
from boxless.workflow.stages.report import ReportPage

pytestmark = pytest.mark.slow

LABELS = {"a.png": "cat", "b.png": "cat", "c.png": "<b>dog"}
SHIFTS = {"mil": [0, 30, 20], "tst_app": [0, 0, 20]}  # of each chosen box from the true one
STRIPES = SimpleNamespace(
    labels=np.arange(7)[None].repeat(7, 0), scores=np.linspace(1, 0.3, 7) * np.ones((7, 1))
)
SOURCE = SimpleNamespace(
    things=list("abcdefg"),
    stuff=list("tuvwxyz"),
    maps=lambda features, name: (STRIPES, STRIPES),
    class_relations={name: SimpleNamespace(nearest_things=[1]) for name in LABELS.values()},
)


def boxes(table, shifts):
    flags = {"difficult": False, "crowd": False}
    return table.from_rows(
        {"image": image, "class_name": name, "x1": x, "y1": 0, "x2": x + 40, "y2": 40} | flags
        for (image, name), x in zip(LABELS.items(), shifts, strict=False)
    )


def write_page(folder, seeds, boxed=True, more_labels=()):
    with chdir(folder):
        chosen = [Path(name, "boxes.parquet") for name in SHIFTS]
        files = LocalizationFiles(
            *map(Path, ("classes", "images", "truth", "labels")), chosen, [], [Path("maps")]
        )
        for image in LABELS:
            Image.new("RGB", (80, 60), "white").save(image)
        size = {"split": "train", "width": 80, "height": 60}
        IMAGES.write(IMAGES.from_rows({"image": n, "path": n} | size for n in LABELS), files.images)
        CLASSES.write(
            CLASSES.from_rows({"class_name": n} for n in ("<b>dog", "cat")), files.classes
        )
        labels = [*((image, name, []) for image, name in LABELS.items()), *more_labels]
        rows = (
            {"video": image, "frame": 1, "label": 0, "object_class": name, "predicates": marks}
            for image, name, marks in labels
        )
        WEAK_LABELS.write(WEAK_LABELS.from_rows(rows), files.weak_labels)
        TRUE_BOXES.write(boxes(TRUE_BOXES, [0] * 3 * boxed), files.truth)
        for path, shifts in zip(chosen, SHIFTS.values(), strict=True):
            CHOSEN_BOXES.write(boxes(CHOSEN_BOXES, shifts), path)
        write_image_arrays(list(LABELS), [{"map": np.zeros((1, 1), np.float16)}] * 3, Path("maps"))
        write_csv(pd.DataFrame({"split": ["train"], "videos": [3], "frames": [3]}), Path("splits"))
        own = {"demo": {"format": "table", "root": str(folder)}}
        config = Config.load(overrides={"compare": list(SHIFTS), "seeds": seeds, "datasets": own})
        settings = ReportPage(config, "demo").settings()
        content = localization_content(files, settings, SOURCE)
        write_report("demo", settings, Path("splits"), [], content, Path("report.html"))
    return folder / "report.html"


def test_misses_come_first_and_filters_narrow_them(browser, tmp_path):
    def images():
        return [place[0] for place in browser.texts("#boxes .place")]

    browser.open(write_page(tmp_path, seeds=[3, 4]), size=PHONE)
    [methods] = browser.texts("#methods")
    assert (
        "first seed By mean CorLoc, tst_app has the highest, 50.0, but cannot be told from mil."
        in methods
    )
    assert browser.texts("#methods td b") == ["25.0", "50.0"]
    assert "CorLoc (correct localization) is the percentage" in methods
    assert browser.texts("#boxes h3")[0] == "<b>dog wrong · IoU 0.34"
    assert browser.texts(".views .legend")[:2] == ["Thingsabcdeothers", "Stufftuvwxothers"]
    # The true box is drawn last, on a dark edge that shows on this white picture.
    strokes = browser.each(
        ".card:first-child .picture g:last-child.truth rect", "node.getAttribute('stroke')"
    )
    assert strokes == ["#000a", "#2ee68a"]

    browser.choose(method="mil")
    assert images() == ["b", "c", "a"]
    browser.choose(class_name="cat", box_verdict="wrong")
    browser.reload()
    assert images() == ["b"]
    browser.tap("#boxes .picture")
    assert browser.texts("dialog[open] h3") == ["cat wrong · IoU 0.15"]


def test_without_boxes_it_shows_the_chosen_ones_alone(browser, tmp_path):
    browser.open(write_page(tmp_path, seeds=[3], boxed=False))
    assert browser.texts("#boxes h3") == ["<b>dog", "cat", "cat"]
    assert "first seed" not in browser.texts("#methods")[0]
    assert "CorLoc cannot be given" in browser.texts("#methods")[0]
    assert browser.texts("#exclusions p") == ["Nothing was left out."]


def test_each_label_without_a_box_is_listed_and_no_folder_is_named(browser, tmp_path):
    more = [("a.png", "person", []), ("b.png", "<b>dog", ["difficult"]), ("c.png", "cat", [])]
    page = write_page(tmp_path, seeds=[3], more_labels=more)
    assert sorted(browser.open(page).texts("#exclusions details")) == [
        "1 left out of localization: every picture holds its class, so labels cannot locate it "
        "a.png: person",
        "1 left out of localization: it is marked difficult b.png: <b>dog",
        "1 left out of mil: the method chose no box c.png: cat",
        "1 left out of tst_app: the method chose no box c.png: cat",
    ]
    assert str(tmp_path.parent) not in page.read_text(encoding="utf-8")
