"""Average precision is COCO's, by pycocotools, or the 11-point kind of VOC 2007 and VidHOI."""

import io
from contextlib import redirect_stdout

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from boxless.core.boxes import CORNERS

COCO_FIGURES = ["ap", "ap50", "ar", "ar50"]
BOXES_AN_IMAGE = 100


def coco_figures(proposed: pd.DataFrame, annotated: pd.DataFrame) -> list[float]:
    """The result has COCO_FIGURES of one class.

    pycocotools visits every image for every class and size, so it is given one class at a time,
    one size, and as few images as give the same figures.
    """
    if annotated.empty:
        return [np.nan] * len(COCO_FIGURES)
    proposed, annotated = _on_fewer_images(proposed, annotated)
    images = np.union1d(proposed["image_id"], annotated["image_id"]).tolist()
    with redirect_stdout(io.StringIO()):  # pycocotools prints at every step
        scorer = COCOeval(
            _as_coco(annotated.assign(confidence=1.0), images), _as_coco(proposed, images), "bbox"
        )
        scorer.params.areaRng, scorer.params.maxDets = [[0, np.inf]], [len(proposed) + 1]
        scorer.evaluate()
        scorer.accumulate()
    precision, recall = scorer.eval["precision"], scorer.eval["recall"]  # IoU 0.5 comes first
    return [100 * values.mean() for values in (precision, precision[0], recall, recall[0])]


def _on_fewer_images(
    proposed: pd.DataFrame, annotated: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Keep each image's best boxes, then join each run of images that have no true box.

    All their boxes are wrong wherever they lie, and they keep their order, which breaks ties.
    """
    ranked = proposed.sort_values(["image_id", "confidence"], ascending=[True, False])
    best = ranked.groupby("image_id").head(BOXES_AN_IMAGE)
    with_truth = np.unique(annotated["image_id"])

    def renumbered(boxes: pd.DataFrame) -> pd.DataFrame:
        ids = boxes["image_id"].to_numpy()
        return boxes.assign(image_id=2 * with_truth.searchsorted(ids) + np.isin(ids, with_truth))

    return renumbered(best), renumbered(annotated)


def _as_coco(boxes: pd.DataFrame, images: list[int]) -> COCO:
    xywh = boxes[list(CORNERS)].to_numpy(np.float64, copy=True)
    xywh[:, 2:] -= xywh[:, :2]
    annotations = pd.DataFrame(
        {
            "id": np.arange(len(boxes)) + 1,  # pycocotools reads 0 as "unmatched"
            "image_id": boxes["image_id"].to_numpy(),
            "bbox": xywh.tolist(),
            "area": xywh[:, 2:].prod(axis=1),
            "score": boxes["confidence"].to_numpy(),
            "category_id": 1,
            "iscrowd": boxes["crowd"].to_numpy(int) if "crowd" in boxes else 0,
        }
    )
    coco = COCO()
    coco.dataset = {
        "images": [{"id": image} for image in images],
        "categories": [{"id": 1}],
        "annotations": annotations.to_dict("records"),
    }
    coco.createIndex()
    return coco


def eleven_point_ap(hit: NDArray[np.bool_], truths: int) -> float:
    """It averages, over recalls 0, 0.1 … 1, the best precision at that recall or beyond."""
    found = hit.cumsum()
    precision = found / np.arange(1, len(hit) + 1)
    # In whole numbers, since 3/10 < 3 × 0.1 in floating point.
    best = [precision[10 * found >= tenths * truths].max(initial=0) for tenths in range(11)]
    return float(np.mean(best))
