from pathlib import Path
from types import SimpleNamespace

import pytest
from PIL import Image

from boxless.config.configuration import Config
from boxless.data.annotations import read_annotations
from boxless.vocabulary import Vocabulary
from boxless.workflow.checks.dataset import check_dataset
from boxless.workflow.checks.findings import Findings
from boxless.workflow.checks.localization import check_localization

SETTINGS = """
datasets:
  own: {format: image_table, root: own, source: demo_masks, localizer: demo}
experiments:
  large: {extends: mil, localizer: paper}
"""


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("config.yaml").write_text(SETTINGS)
    Path("own").mkdir()
    for name, colour in zip("abc", ["red", "green", "blue"], strict=True):
        Image.new("RGB", (64, 48), colour).save(f"own/{name}.jpg")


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


def test_a_mistyped_key_of_synonyms_is_a_warning():
    findings = checked("a,cat", "b,dog", synonyms={"dgo": ["wolf"]}, compare=["tst_app"])
    assert findings.errors == []
    assert "names 'dgo', which is not a class in use. Did you mean 'dog'?" in str(findings)


def test_the_disk_holds_the_stages_of_each_localizer():
    small, large, both = (
        checked("a,cat", "b,dog", compare=names).disk
        for names in (["mil"], ["large"], ["mil", "large"])
    )
    assert large["regions"] == 2 * 5000 * 384 * 2
    for part in ("feature maps", "regions"):
        assert 0 < small[part] < large[part]
        assert both[part] == small[part] + large[part]


@pytest.mark.parametrize("methods", [[], ["tst_sem"]])
def test_wordnet_must_know_the_subjects_too(methods):
    Path("data.noun").write_text("00000000 05 n 01 thing 0 000 | gloss\n")
    nouns = [f"{word} n 1 1 @ 1 0 00000000" for word in ("cat", "cup", "dog")]
    Path("index.noun").write_text("\n".join(nouns))
    Path("cntlist.rev").write_text("")
    rows = ["video,subject,predicate,object", "a,blorp,holding,cup", "b,cat,holding,cup"]
    Path("own/labels.csv").write_text("\n".join(rows))
    config = Config.load(overrides={"wordnet": ".", "datasets": {"own": {"format": "table"}}})
    compared = [config.method("own", name) for name in methods]
    stages = config.stages(*compared) if compared else config.matcher("tst").inputs
    own, findings = read_annotations(config.annotations("own")), Findings()
    source = SimpleNamespace(vocabulary=Vocabulary.of_objects(["dog"]), frames=[])
    check_localization(config, "own", compared, stages, own, source, findings)
    assert findings.errors[0].startswith("WordNet has no noun for: blorp. ")
