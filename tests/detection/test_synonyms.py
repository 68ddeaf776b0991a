import json

import pytest
from tiny_detectors import vocabulary_of

from boxless.core.errors import BoxlessError
from boxless.detection.synonyms import map_labels

HOME = vocabulary_of(["person", "book", "paper/notebook", "sofa/couch", "Fire_Place", "чайник"])


@pytest.mark.parametrize(
    ("label", "classes"),
    [
        ("fire place", ("Fire_Place",)),
        ("FIRE-PLACE ", ("Fire_Place",)),
        ("Чайник", ("чайник",)),
        ("couch", ("sofa/couch",)),
        ("sofacouch", ("sofa/couch",)),
        ("settee/sofa", ("sofa/couch",)),
        ("woman", ("person",)),
        ("book", ("book", "paper/notebook")),
    ],
)
def test_a_label_reaches_its_classes(label, classes):
    assert map_labels(iter([label, "zebra"]), HOME, {}) == {label: classes}


def test_the_user_extends_the_table_for_that_call_alone():
    labels = ["bench", "man"]
    extended = map_labels(labels, HOME, {"Sofa/Couch": ["Bench"]})
    assert extended == {"bench": ("sofa/couch",), "man": ("person",)}
    assert map_labels(labels, HOME, {}) == {"man": ("person",)}


@pytest.mark.parametrize("name", ["sofa/coach", "sofa"])
def test_an_unknown_class_gets_a_suggestion(name):
    with pytest.raises(BoxlessError, match=f"'{name}'.*Did you mean 'sofa/couch'"):
        map_labels(["bench"], HOME, {name: ["bench"]})


def test_a_synonym_that_the_detector_lacks_is_reported(caplog):
    assert map_labels(["bench"], HOME, {"book": ["tome"]}) == {}
    assert "no label tome" in caplog.text


def test_the_same_word_for_another_thing_is_not_a_synonym():
    assert map_labels(["mouse", "orange"], vocabulary_of(["hamster/rat", "fruits"]), {}) == {
        "orange": ("fruits",)
    }


def test_cocos_names_map_one_to_one_onto_themselves(shared):
    data = json.loads((shared / "data/v-coco/instances_vcoco_trainval.json").read_bytes())
    names = data["objects"][1:]
    assert map_labels(names, vocabulary_of(names), {}) == {name: (name,) for name in names}
