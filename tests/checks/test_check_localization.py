from pathlib import Path

import pytest
from PIL import Image

from boxless.workflow.checks.dataset import check_dataset
from boxless.workflow.config import Config

SETTINGS = """
datasets:
  own: {format: image_table, root: own, source: demo_masks, localizer: demo}
"""


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("config.yaml").write_text(SETTINGS)
    Path("own").mkdir()
    for name in "abc":
        Image.new("RGB", (64, 48)).save(f"own/{name}.jpg")


def checked(*rows, **settings):
    Path("own/labels.csv").write_text("\n".join(["image,class,split,x1,y1,x2,y2", *rows]))
    return check_dataset(Config.load(overrides={"datasets": {"own": settings}}), "own")


def test_a_sound_target_is_counted_and_told_what_it_will_lack():
    findings = checked("a,cat,,1,2,30,40", "b,dog", "c,", classes=["cat", "dog"])
    assert findings.errors == []
    assert findings.warnings == ["No test image has boxes: there will be no AP."]
    assert "own, train: 2 videos or pictures, 2 frames." in findings.facts
    assert "Labels: 2, of 2 classes and 0 predicates." in findings.facts
    assert "1 × it holds none of the chosen classes" in str(findings)


def test_a_class_without_a_negative_is_an_error_for_methods_that_learn():
    assert "Every training image holds: cat." in checked("a,cat", "b,cat", "b,dog").errors[0]
    assert checked("a,cat", "b,cat", compare=["dt"]).errors == []


def test_faults_of_the_target_and_of_the_source_come_at_once():
    errors = "\n".join(checked("z,cat", "a,cat", "b,dog,val", source="msrc").errors)
    for part in ("row 2: there is no file", "row 4: the split 'val'", "newsegmentations_mats"):
        assert part in errors


def test_the_source_of_a_scene_graph_dataset_is_checked_only_for_the_tst_matcher():
    def errors(matcher):
        demo = {"matcher": matcher, "source": "msrc"}
        return check_dataset(Config.load(overrides={"datasets": {"demo": demo}}), "demo").errors

    assert "newsegmentations_mats" in "\n".join(errors("tst"))
    assert errors("layout") == []
