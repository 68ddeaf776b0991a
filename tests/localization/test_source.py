import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from boxless.config.configuration import Config
from boxless.core.errors import BoxlessError
from boxless.data.fitting import MASK_SIDE
from boxless.data.formats import msrc, pascal_context
from boxless.localization.settings import SegmenterSettings, TransferSettings
from boxless.localization.source import parameters
from boxless.localization.source.relations import (
    class_similarity,
    cooccurrence,
    semantic_similarity,
)
from boxless.localization.source.segmenter import Segmenter, segmentation_iou, train_segmenter
from boxless.localization.source.wordnet import WordNet, is_same_class, nouns_of


def labels(**images):
    rows = [(image, name) for name, own in images.items() for image in own]
    return pd.DataFrame(rows, columns=["image", "class_name"]).assign(difficult=False)


@pytest.mark.parametrize(
    ("name", "thing", "same"),
    [
        ("airplane", "aeroplane", True),
        ("potted plant", "pottedplant", True),
        ("dining table", "table", True),
        ("sofa/couch", "sofa", True),
        ("person", "face", True),
        ("puppy", "dog", True),
        ("Dogs", "dog", True),
        ("domestic cat", "cat", True),
        ("hot dog", "dog", False),
        ("motorbike", "bicycle", False),
    ],
)
def test_a_class_is_known_under_other_names(name, thing, same):
    assert is_same_class(name, thing, {"puppy": ["dog"]}) == same


def test_appearance_similarity_is_scaled_and_leaves_out_the_class_itself():
    # At unit length, a, b and c are 1, √2 and 2 from t. As they stand, b is the nearest.
    places = {"t": (1, 0), "a": (5, 5 * 3**0.5), "b": (0, 0.1), "c": (-1, 0), "d": (1, 0.1)}
    features = {image: np.array(place) for image, place in places.items()}
    source = labels(cat="a", cow="b", car="c", dog="d")
    found = class_similarity(labels(dog="t"), features, source, features, [], {})
    assert dict(zip(found["thing"], found["similarity"], strict=True)) == pytest.approx(
        {"cat": 1, "cow": (2**-0.5 - 1 / 2) / (1 - 1 / 2), "car": 0}
    )
    with pytest.raises(BoxlessError, match="no thing other than 'dog'"):
        class_similarity(labels(dog="t"), features, labels(dog="d"), features, [], {})


@pytest.mark.parametrize(("key", "things"), [("Puppy", ["cat"]), ("pupy", ["cat", "dog"])])
def test_a_key_of_synonyms_either_finds_its_class_or_is_named(key, things, caplog):
    features = {"a": np.array([1, 0]), "b": np.array([0, 1])}
    own, source = labels(puppy="a"), labels(cat="b", dog="b")
    found = class_similarity(own, features, source, features, [], {key: ["dog"]})
    assert found["thing"].tolist() == things
    assert ("Did you mean 'puppy'" in caplog.text) == (key == "pupy")


def test_lin_similarity_in_a_dictionary_of_five_nouns(tmp_path):
    parents = {"entity": None, "animal": 0, "cat": 1, "dog": 1, "car": 0}
    data = [
        f"{number:08d} 05 n 01 {word} 0 " + ("000" if up is None else f"001 @ {up:08d} n 0000")
        for number, (word, up) in enumerate(parents.items())
    ]
    (tmp_path / "data.noun").write_text("  licence\n" + " | gloss\n".join(data))
    index = [f"{word} n 1 1 @ 1 0 {number:08d}" for number, word in enumerate(parents)]
    (tmp_path / "index.noun").write_text("\n".join(index))
    (tmp_path / "cntlist.rev").write_text("dog%1:05:00:: 1 3\ndog%2:38:00:: 1 50\n")
    wordnet = WordNet(tmp_path)

    found = semantic_similarity(["cat"], ["car", "cat", "dog"], wordnet, {})

    # Of 8 uses, 1 is of a cat, 4 of a dog and 6 of any animal.
    lin = 2 * math.log(8 / 6) / (math.log(8 / 1) + math.log(8 / 4))
    assert found["similarity"].tolist() == pytest.approx([0, lin])
    with pytest.raises(BoxlessError, match="no noun for: blorp, zib"):
        semantic_similarity(["blorp", "cat", "zib"], ["dog"], wordnet, {})
    assert len(semantic_similarity(["blorp"], ["dog"], wordnet, {"blorp": ["cat.n.01"]})) == 1
    found = semantic_similarity(["blorp"], ["dog"], wordnet, {"Blorp": ["cat.n.01"]})
    assert found["similarity"].tolist() == pytest.approx([lin])


def test_wordnet_knows_every_built_in_class():
    config = Config.load()
    if not Path(config.values.wordnet, "data.noun").is_file():
        pytest.skip("needs WordNet (the package wordnet-base)")
    wordnet = WordNet(config.values.wordnet)
    targets = [*config.dataset("coco07").classes, *config.dataset("ilsvrc20").classes]
    things = sorted({*pascal_context.THINGS, *msrc.NAMES} - set(msrc.STUFF))
    found = semantic_similarity([*targets, "cow", "bicycle"], things, wordnet, {})
    nearest = found.sort_values("similarity").groupby("class_name")["thing"].last()
    assert (nearest["cow"], nearest["bicycle"]) == ("sheep", "car")
    [kite] = nouns_of("kite", {})
    assert wordnet.synset(kite) == wordnet.synset(("kite", 3))  # the toy, not the bad cheque


def test_cooccurrence_is_a_share_of_the_things_images():
    classes = pd.DataFrame({"class_name": ["cow", "yak", "grass"], "thing": [True, True, False]})
    masks = {"a": np.array([0, 2]), "b": np.array([0, -1]), "c": np.array([2])}
    assert cooccurrence("abc", masks, classes)["frequency"].tolist() == [0.5, 0]


def test_the_segmenter_learns_and_is_stored(tmp_path):
    mask = np.zeros((MASK_SIDE, MASK_SIDE))
    mask[:, MASK_SIDE // 2 :], mask[:4] = 1, -1
    maps, masks = {"a": np.eye(2)[np.tile([0, 0, 1, 1], (4, 1))]}, {"a": mask}
    settings = SegmenterSettings(width=8, epochs=30, learning_rate=0.05)
    train_segmenter(["a"], maps, masks, 3, settings, 0, torch.device("cpu")).save(
        tmp_path / "s", {}
    )
    table = segmentation_iou(Segmenter.load(tmp_path / "s"), ["a"], maps, masks, "xyz")
    assert table["iou"].isna().tolist() == [False, False, True, False]
    assert table["iou"].iloc[-1] > 90


def test_proxies_by_hand():
    scores = np.array([[3.0, 2, 1, 0], [3, 2, 1, 0], [0, 0, 0, 0]])
    correct = np.array([[1, 0, 1, 0], [0, 0, 1, 1], [0, 0, 0, 0]], bool)
    assert parameters.proxies(scores, correct) == pytest.approx({"corloc": 100 / 3, "rank": 0.5})


@pytest.mark.parametrize("sign", [-1, 1])
def test_the_source_decides_the_sign_of_stuff(sign):
    correct = np.eye(4, dtype=bool)
    flat, contrast = np.zeros((4, 4)), np.ones((4, len(parameters.THETAS), 4))
    thing = parameters.ValidationCues(flat, contrast, flat)
    stuff = parameters.ValidationCues(1.0 * (correct == (sign > 0)), contrast, flat)
    settings = TransferSettings(neighbours=3, criterion="corloc")

    best, search = parameters.learn_parameters(
        parameters.Validation(thing, stuff, correct), settings
    )

    assert best.stuff_sign == sign
    assert search.loc[search["chosen"], "corloc"].tolist() == [100]
