"""This module measures how much recall the detector has lost before any model is trained."""

import pandas as pd

from boxless.core.boxes import unstack
from boxless.core.progress import tracked
from boxless.metrics.average_precision import COCO_FIGURES, coco_figures
from boxless.metrics.matching import require_truth, true_pairs
from boxless.metrics.ranking import true_triplets
from boxless.tables import FRAME_KEY
from boxless.vocabulary import Vocabulary

COLUMNS = ["class", "true_boxes", "proposals_per_frame", *COCO_FIGURES, "recall_ceiling"]


def proposal_quality(
    detections: pd.DataFrame, pairs: pd.DataFrame, truth: pd.DataFrame, vocabulary: Vocabulary
) -> pd.DataFrame:
    """The result has a row for each `class` and a last one, `all`, on the frames of `truth`.

    `ap`, `ap50`, `ar`, `ar50` and `recall_ceiling` are in percent. Only interacting objects are
    annotated, so a right box on any other counts against AP.
    """
    require_truth(truth)
    images = truth[FRAME_KEY].drop_duplicates(ignore_index=True).reset_index(names="image_id")
    proposed = detections.merge(images, on=FRAME_KEY)
    # Every subject and object once, though it may be in many pairs.
    annotated = unstack(truth, FRAME_KEY).drop_duplicates().merge(images, on=FRAME_KEY)
    triplets = true_triplets(truth, vocabulary)
    reached = true_pairs(pairs, truth, check_subject=True)["truth"]
    triplets["reached"] = 100.0 * triplets["truth"].isin(reached)

    rows = []
    for name in tracked(vocabulary.classes, "scoring proposals", "class"):
        boxes, found = (table[table["class_name"] == name] for table in (annotated, proposed))
        ceiling = triplets["reached"][triplets["object_class"] == name].mean()
        figures = coco_figures(found, boxes)
        rows.append((name, len(boxes), len(found) / len(images), *figures, ceiling))
    means = pd.DataFrame(rows, columns=COLUMNS)[COCO_FIGURES].mean()
    ceiling = triplets.groupby(FRAME_KEY)["reached"].mean().mean()
    rows.append(("all", len(annotated), len(proposed) / len(images), *means, ceiling))
    return pd.DataFrame(rows, columns=COLUMNS)
