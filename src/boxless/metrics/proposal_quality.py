"""How much recall the detector has already lost before any model is trained."""

import io
from contextlib import redirect_stdout

import numpy as np
import pandas as pd
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from tqdm import tqdm

from boxless.boxes import CORNERS, OBJECT_BOX, SUBJECT_BOX
from boxless.metrics.matching import require_truth, true_pairs
from boxless.metrics.ranking import true_triplets
from boxless.tables import FRAME_KEY
from boxless.vocabulary import Vocabulary

COCO_FIGURES = ["ap", "ap50", "ar", "ar50"]


def proposal_quality(
    detections: pd.DataFrame, pairs: pd.DataFrame, truth: pd.DataFrame, vocabulary: Vocabulary
) -> pd.DataFrame:
    """A row for each `class` and a last one, `all`, on the frames of `truth`.

    `ap`, `ap50`, `ar`, `ar50` and `recall_ceiling` are in percent. Only interacting objects are
    annotated, so a right box on any other counts against AP.
    """
    require_truth(truth)
    images = truth[FRAME_KEY].drop_duplicates(ignore_index=True).reset_index(names="image_id")
    proposed = detections.merge(images, on=FRAME_KEY)
    annotated = _true_boxes(truth).merge(images, on=FRAME_KEY)
    triplets = true_triplets(truth, vocabulary)
    reached = true_pairs(pairs, truth, check_subject=True)["truth"]
    triplets["reached"] = 100.0 * triplets["truth"].isin(reached)

    rows = []
    for name in tqdm(
        vocabulary.classes, desc="Scoring proposals", unit="class", delay=2, disable=None
    ):
        boxes, found = (table[table["class_name"] == name] for table in (annotated, proposed))
        rows.append(
            {
                "class": name,
                "true_boxes": len(boxes),
                "proposals_per_frame": len(found) / len(images),
                **dict(zip(COCO_FIGURES, coco_figures(found, boxes), strict=True)),
                "recall_ceiling": triplets["reached"][triplets["object_class"] == name].mean(),
            }
        )
    means = pd.DataFrame(rows)[COCO_FIGURES].mean()
    overall = {
        "class": "all",
        "true_boxes": len(annotated),
        "proposals_per_frame": len(proposed) / len(images),
        **{figure: means[figure] for figure in COCO_FIGURES},
        "recall_ceiling": triplets.groupby(FRAME_KEY)["reached"].mean().mean(),
    }
    return pd.DataFrame([*rows, overall])


def _true_boxes(truth: pd.DataFrame) -> pd.DataFrame:
    """Every subject and object once, though it may be in many pairs."""
    sides = [["subject_class", *SUBJECT_BOX], ["object_class", *OBJECT_BOX]]
    columns = [*FRAME_KEY, "class_name", *CORNERS]
    boxes = [truth[[*FRAME_KEY, *side]].set_axis(columns, axis=1) for side in sides]
    return pd.concat(boxes).drop_duplicates()


def coco_figures(proposed: pd.DataFrame, annotated: pd.DataFrame) -> list[float]:
    """COCO_FIGURES of one class.

    pycocotools visits every image for every class and size, so it is given one class at a time,
    one size, and only the images that hold a box.
    """
    if annotated.empty:
        return [np.nan] * len(COCO_FIGURES)
    images = np.union1d(proposed["image_id"], annotated["image_id"]).tolist()
    with redirect_stdout(io.StringIO()):  # pycocotools prints at every step
        scorer = COCOeval(
            _as_coco(annotated.assign(confidence=1.0), images), _as_coco(proposed, images), "bbox"
        )
        scorer.params.areaRng, scorer.params.maxDets = [[0, np.inf]], [100]
        scorer.evaluate()
        scorer.accumulate()
    precision, recall = scorer.eval["precision"], scorer.eval["recall"]  # IoU 0.5 comes first
    return [100 * values.mean() for values in (precision, precision[0], recall, recall[0])]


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
