"""CorLoc of the chosen boxes, and average precision of a detector. Figures are in percent."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from boxless.core.boxes import CORNERS, Floats, iou
from boxless.core.errors import BoxlessError
from boxless.localization.settings import SCHEMES
from boxless.localization.tables import LABEL_KEY, as_windows, positives
from boxless.metrics.average_precision import coco_figures, eleven_point_ap
from boxless.metrics.resampling import resampled_ratio
from boxless.tables import RESAMPLES

MIN_IOU = 0.5


def best_overlaps(boxes: pd.DataFrame, truth: pd.DataFrame) -> pd.DataFrame:
    """Give each box the `iou` and the `row` of the true box of its class that it fits best.

    Both are missing where the image has no such box.
    """
    own, true = (table[list(CORNERS)].to_numpy() for table in (boxes, truth))
    links = pd.merge(
        boxes[LABEL_KEY].assign(box=np.arange(len(boxes))),
        truth[LABEL_KEY].assign(row=np.arange(len(truth))),
    )
    links["iou"] = iou(own[links["box"]], true[links["row"]], inclusive=False)
    best = links.sort_values("iou", ascending=False, kind="stable").drop_duplicates("box")
    return best.set_index("box")[["iou", "row"]].reindex(range(len(boxes)))


def corloc(chosen: pd.DataFrame, truth: pd.DataFrame) -> pd.DataFrame:
    """Return `class`, `corloc`, `images`: how often a chosen box has IoU > 0.5 with an instance.

    Labels that have no true box are not counted.
    """
    overlaps = best_overlaps(chosen, truth[~truth["crowd"]])["iou"].to_numpy()
    return _by_class(chosen, overlaps, "corloc")


def corloc_resamples(chosen: pd.DataFrame, truth: pd.DataFrame) -> pd.DataFrame:
    """Give the RESAMPLES of the mean of `corloc`, over draws of the truth's images."""
    overlaps = best_overlaps(chosen, truth[~truth["crowd"]])["iou"].to_numpy()
    rows = chosen.assign(video=chosen["image"], kind=chosen["class_name"], hits=overlaps > MIN_IOU)
    resampled = resampled_ratio(rows[~np.isnan(overlaps)].assign(count=1), truth["image"])
    return RESAMPLES.from_rows([{"figure": "corloc", "affinity": False} | resampled])


def window_recall(
    labels: pd.DataFrame, truth: pd.DataFrame, images: pd.DataFrame, windows: Mapping[str, Floats]
) -> pd.DataFrame:
    """Return `class`, `recall`, `images`: the CorLoc of always choosing the best proposal."""
    labels = positives(labels)
    overlaps = window_overlaps(labels, truth[~truth["crowd"]], images, windows)
    return _by_class(labels, np.array([own.max() for own in overlaps]), "recall")


def window_overlaps(
    labels: pd.DataFrame, truth: pd.DataFrame, images: pd.DataFrame, windows: Mapping[str, Floats]
) -> Iterator[Floats]:
    """Yield each label's windows' best IoU [N] with a true box of its class, or NaN if none."""
    true, rows_of = as_windows(truth, images), truth.groupby(LABEL_KEY).indices
    for image, name in labels.to_numpy():
        own = true[rows_of[image, name]] if (image, name) in rows_of else np.full((1, 4), np.nan)
        yield iou(windows[image][:, None], own, inclusive=False).max(1)


def voc_ap(detections: pd.DataFrame, truth: pd.DataFrame, classes: Sequence[str]) -> pd.DataFrame:
    """Return `class` and VOC 2007's 11-point `ap`, which ignores difficult objects."""
    _require_boxes(truth, "test", "AP")
    ranked = detections.sort_values("confidence", ascending=False, kind="stable", ignore_index=True)
    best = best_overlaps(ranked, truth)
    claimed = best["row"].where(best["iou"] >= MIN_IOU)
    counted = ~claimed.isin(np.flatnonzero(truth["difficult"]))
    hit = claimed.notna() & ~claimed.duplicated()
    wanted = truth["class_name"][~truth["difficult"]].value_counts()
    precisions = []
    for name in classes:
        hits = hit[counted & (ranked["class_name"] == name)].to_numpy()
        precisions.append(100 * eleven_point_ap(hits, wanted[name]) if name in wanted else np.nan)
    return _with_mean(pd.DataFrame({"class": classes, "ap": precisions}))


def coco_ap(detections: pd.DataFrame, truth: pd.DataFrame, classes: Sequence[str]) -> pd.DataFrame:
    """Return `class`, `ap` at IoU 0.5 as for the other targets, and `ap_50_95`, by pycocotools."""
    _require_boxes(truth, "test", "AP")
    names = pd.Index(pd.concat([truth["image"], detections["image"]]).unique())
    found, true = (t.assign(image_id=names.get_indexer(t["image"])) for t in (detections, truth))
    rows = []
    for name in classes:
        own, wanted = (table[table["class_name"] == name] for table in (found, true))
        averaged, loose, *_ = coco_figures(own, wanted if not wanted["crowd"].all() else wanted[:0])
        rows.append({"class": name, "ap": loose, "ap_50_95": averaged})
    return _with_mean(pd.DataFrame(rows))


AVERAGE_PRECISION = {"voc": voc_ap, "coco": coco_ap}


def ablation(
    chosen: Mapping[str, pd.DataFrame], schemes: Mapping[str, Sequence[str]], truth: pd.DataFrame
) -> pd.DataFrame:
    """Tabulate whether each `method` uses `lw`, `cw` and `aw`, and its mean `corloc`."""
    rows = []
    for name, boxes in chosen.items():
        used = {scheme: scheme in schemes[name] for scheme in SCHEMES}
        rows.append({"method": name, **used, "corloc": corloc(boxes, truth)["corloc"].iloc[-1]})
    return pd.DataFrame(rows)


def _by_class(labels: pd.DataFrame, overlaps: Floats, column: str) -> pd.DataFrame:
    judged = labels.assign(hit=100.0 * (overlaps > MIN_IOU))[~np.isnan(overlaps)]
    _require_boxes(judged, "training", "CorLoc")
    hits = judged.groupby("class_name")["hit"]
    table = _with_mean(hits.mean().rename_axis("class").reset_index(name=column))
    return table.assign(images=[*hits.size(), judged["image"].nunique()])


def _with_mean(table: pd.DataFrame) -> pd.DataFrame:
    mean = {"class": "mean", **table.drop(columns="class").mean().to_dict()}
    return pd.concat([table, pd.DataFrame([mean])], ignore_index=True)


def _require_boxes(rows: pd.DataFrame, split: str, figure: str) -> None:
    if rows.empty:
        raise BoxlessError(
            f"{figure} needs true boxes on the {split} split, and the dataset has none. "
            "For the boxes alone, ask for the method's boxes.json."
        )
