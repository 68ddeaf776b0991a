"""COCO datasets as other tools write them."""

import json

import pytest
from annotation_files import read, records
from PIL import Image

from boxless.core.errors import BoxlessError

IMAGES = [{"id": 1, "file_name": "a.png"}, {"id": 2, "file_name": "b.png"}]
BAG = {"image_id": 2, "category_id": 1, "bbox": [1, 1, 4, 4]}


def labels(root, images=IMAGES, **changes):
    (root / "annotations").mkdir()
    for split, shade in ("train", 0), ("val", 9):
        (root / split).mkdir()
        for name in "a.png", "b.png":
            Image.new("L", (8, 8), shade).save(root / split / name)
        content = {"images": images, "categories": [{"id": 1, "name": "bag"}]}
        content["annotations"] = [BAG | changes]
        (root / f"annotations/instances_{split}.json").write_text(json.dumps(content))
    return records(read("coco", root).weak_labels, "video", "object_class", "predicates")


@pytest.mark.parametrize(
    ("changes", "marks"),
    [
        ({"iscrowd": "0"}, []),
        ({"iscrowd": "false"}, []),
        ({"iscrowd": "1"}, ["difficult"]),
        ({"image_id": "2", "category_id": 1.0}, []),
    ],
)
def test_flags_and_ids_may_be_text(changes, marks, tmp_path):
    assert labels(tmp_path, **changes) == [("train/b.png", "bag", marks)]


@pytest.mark.parametrize(("key", "value"), [("id", 1), ("file_name", "a.png")])
def test_a_repeated_image_is_refused(key, value, tmp_path):
    with pytest.raises(BoxlessError, match=f"several images have the {key} {value}"):
        labels(tmp_path, [IMAGES[0], IMAGES[1] | {key: value}])
