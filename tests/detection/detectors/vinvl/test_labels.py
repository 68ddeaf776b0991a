import csv
import json

import numpy as np
import pytest
from pla_folders import detector_settings, vocabulary_of
from tiny_vinvl import write_label_map

from boxless.core.errors import BoxlessError
from boxless.detection.detectors.vinvl.labels import read_labels

LABELS = ("man", "couch", "sky", "bed")
VOCABULARY = vocabulary_of(("person", "bed", "sofa/couch"))


@pytest.fixture
def map_with(tmp_path):
    def class_map(name=None, table=None, synonyms=None):
        path = name and tmp_path / name
        if name == "map.npy":
            np.save(path, table)
        elif name:
            path.write_text(json.dumps(table))
        label_map = write_label_map(tmp_path / "labels.json", LABELS)
        settings = detector_settings("vinvl", label_map=label_map, class_map=path)
        return settings.reached_classes(VOCABULARY, synonyms or {})

    return class_map


@pytest.mark.parametrize(
    "content",
    [
        {"label_to_idx": {"sky": 2, "man": 1}, "attribute_to_idx": {"red": 1}},
        {"idx_to_label": {"2": "sky", "1": "man"}},
        {"idx_to_label": {"0": "__background__", "1": "man", "2": "sky"}},
    ],
)
def test_either_half_of_a_label_map_gives_the_names(content, tmp_path):
    (tmp_path / "labels.json").write_text(json.dumps(content), encoding="utf-8-sig")
    assert read_labels(tmp_path / "labels.json") == ("man", "sky")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<html>", "could not be read as JSON"),
        ('["man"]', "is not a label map"),
        ('{"label_to_idx": {"man": 1, "sky": 3}}', "has no name for label 2"),
    ],
)
def test_a_faulty_label_map_is_named(text, message, tmp_path):
    (tmp_path / "labels.json").write_text(text)
    with pytest.raises(BoxlessError, match=f"labels.json {message}"):
        read_labels(tmp_path / "labels.json")


def test_labels_reach_classes_by_our_table_and_the_users_synonyms(map_with):
    assert map_with() == {"man": ("person",), "couch": ("sofa/couch",), "bed": ("bed",)}
    assert map_with(synonyms={"bed": ["sky"]})["sky"] == ("bed",)


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("map.npy", {0: [0], 1: [1], 2: [3, 2], 3: []}),
        ("map.npy", {np.int64(1): np.array([1]), np.int64(2): (2, 3)}),
        ("map.json", {"1": 1, "2": [2, 3]}),
        ("map.json", {"man": "person", "couch": ["bed", "sofa/couch"]}),
    ],
)
def test_a_class_map_replaces_our_table(name, table, map_with):
    assert map_with(name, table) == {"man": ("person",), "couch": ("bed", "sofa/couch")}


@pytest.mark.parametrize("class_map", [(), ("map.npy", {1: [1]})])
def test_a_synonym_that_the_detector_lacks_gives_one_warning(class_map, map_with, caplog):
    assert map_with(*class_map, synonyms={"bed": ["futon"]}) == map_with(*class_map)
    assert caplog.text.count("this detector has no label futon") == 1


def test_a_synonym_of_a_class_typed_in_capitals_extends_a_class_map(map_with):
    reached = map_with("map.npy", {1: [1]}, {"Sofa/Couch": ["couch"]})
    assert reached == {"man": ("person",), "couch": ("sofa/couch",)}


def test_the_users_synonyms_extend_a_class_map(map_with):
    reached = map_with("map.npy", {1: [1]}, {"bed": ["couch"]})
    assert reached == {"man": ("person",), "couch": ("bed",)}


@pytest.mark.parametrize(
    ("name", "table", "message"),
    [
        ("map.npy", {2: [4]}, "names class 4, and the numbers run from 1 to 3"),
        ("map.npy", {5: [1]}, "names label 5"),
        ("map.npy", [1, 2], "is not a class map"),
        ("map.json", {"man": ["persons"]}, "Did you mean 'person'"),
    ],
)
def test_a_faulty_class_map_is_named(name, table, message, map_with):
    with pytest.raises(BoxlessError, match=f"{name}.*{message}"):
        map_with(name, table)


def test_our_synonyms_largely_agree_with_plas_class_map(shared, tmp_path):
    """`pytest -s` shows the figures of docs/vinvl.md."""
    with (shared / "golden/vinvl/classes.tsv").open(encoding="utf-8") as lines:
        rows = list(csv.DictReader(lines, delimiter="\t"))
    theirs = {(row["name"], name) for row in rows for name in row["ag_names"].split(",") if name}
    vocabulary = vocabulary_of(sorted({name for _, name in theirs} | {"vacuum"}))
    label_map = write_label_map(tmp_path / "labels.json", [row["name"] for row in rows])

    reached = detector_settings("vinvl", label_map=label_map).reached_classes(vocabulary, {})

    ours = {(label, name) for label, names in reached.items() for name in names}
    print(f"{len(ours & theirs)} links are shared")
    for side, links in (("ours", ours - theirs), ("PLA's", theirs - ours)):
        print(f"{len(links)} are only {side}: {sorted(links)}")
    print("Ours never reach", set(vocabulary.classes) - {name for _, name in ours})
    assert len(ours & theirs) >= 0.6 * len(theirs)
    assert len(ours & theirs) >= 0.4 * len(ours)
