import numpy as np
import pandas as pd
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from boxless.metrics.average_precision import coco_figures

IMAGES = 30


def random_boxes(random, image_ids):
    x1, y1 = random.integers(0, 12, (2, len(image_ids)))
    return pd.DataFrame({"image_id": image_ids, "x1": x1, "y1": y1, "x2": x1 + 20, "y2": y1 + 20})


def records(boxes):
    return [
        {"id": n, "image_id": box["image_id"], "category_id": 1, "area": 400}
        | {"bbox": [box["x1"], box["y1"], 20, 20]}
        | {"iscrowd": box.get("crowd"), "score": box.get("confidence")}
        for n, box in enumerate(boxes.to_dict("records"), start=1)
    ]


@pytest.mark.parametrize("seed", range(5))
def test_figures_equal_plain_pycocotools_with_ties_crowds_and_overfull_images(seed):
    random = np.random.default_rng(seed)
    annotated = random_boxes(random, random.integers(IMAGES, size=12))
    annotated["crowd"] = np.arange(12) == 0
    overfull = [annotated.image_id[1], min(set(range(IMAGES)) - set(annotated.image_id))]
    image_ids = np.append(random.integers(IMAGES, size=400), np.repeat(overfull, 130))
    proposed = random_boxes(random, random.permutation(image_ids))
    proposed["confidence"] = random.integers(1, 5, len(proposed)) / 4

    truth = COCO()
    truth.dataset = {
        "images": [{"id": image} for image in range(IMAGES)],
        "categories": [{"id": 1}],
        "annotations": records(annotated),
    }
    truth.createIndex()
    plain = COCOeval(truth, truth.loadRes(records(proposed)), "bbox")
    plain.evaluate()
    plain.accumulate()
    plain.summarize()
    ap, ap50, ar, _ = coco_figures(proposed, annotated)
    assert 0 < ap < ap50 < 100
    assert [ap, ap50, ar] == pytest.approx(100 * plain.stats[[0, 1, 8]], rel=1e-12)
