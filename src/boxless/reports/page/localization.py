"""What the page shows of localization: its methods' figures, and a gallery of maps and boxes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from PIL import Image, ImageColor

from boxless.core.boxes import CORNERS
from boxless.localization.evaluation import (
    AVERAGE_PRECISION,
    MIN_IOU,
    best_overlaps,
    corloc,
    corloc_resamples,
)
from boxless.localization.image_set import image_labels
from boxless.localization.tables import (
    CHOSEN_BOXES,
    CLASSES,
    DETECTED_BOXES,
    IMAGES,
    LABEL_KEY,
    TRUE_BOXES,
    boxes_of,
)
from boxless.localization.transfer.maps import ClassMap
from boxless.metrics.comparison import compare
from boxless.reports.page.gallery import Json, data_url, embedded
from boxless.reports.standings import Standings
from boxless.storage.image_arrays import ImageArrays
from boxless.tables import WEAK_LABELS, among

if TYPE_CHECKING:
    from boxless.localization.transfer.source_model import SourceModel

MOST_LABELS, MOST_TRUE_BOXES = 200, 100
PICTURE_SIDE, MAP_SIDE = 448, 96
NAMED_SHARE = 0.01  # of a map's scores, from which a class has a colour of its own
PALETTE, OTHERS = ["#56b4e9", "#e69f00", "#00c48f", "#e07ab5", "#f0e442"], "#b0b0b0"


@dataclass(frozen=True)
class LocalizationFiles:
    classes: Path
    images: Path
    truth: Path
    weak_labels: Path  # of the dataset, before localization chose among them
    boxes: list[Path]
    detections: list[Path]
    feature_maps: Sequence[Path] = ()  # if the shown method uses transfer


def localization_content(
    files: LocalizationFiles, settings: Mapping[str, Any], source: "SourceModel | None"
) -> dict[str, Any]:
    images, truth = IMAGES.read(files.images), TRUE_BOXES.read(files.truth)
    classes = CLASSES.read(files.classes)["class_name"].tolist()
    chosen = {file.parent.name: CHOSEN_BOXES.read(file) for file in files.boxes}
    training, test = (boxes_of(truth, images, split) for split in ("train", "test"))
    figures, resamples = {}, {}
    if len(training):
        for name, boxes in chosen.items():
            figures[name, "CorLoc"] = _by_class(corloc(boxes, training), "corloc")
            resamples[name] = corloc_resamples(boxes, truth)
    if len(test):
        for file in files.detections:
            table = AVERAGE_PRECISION[settings["metric"]](DETECTED_BOXES.read(file), test, classes)
            figures[file.parent.name, "AP"] = _by_class(table, "ap")

    gallery = _gallery(chosen, training[~training["crowd"]], images)
    maps = ImageArrays(files.feature_maps, "map")
    for card in gallery["cards"]:
        if source and card["method"] == settings["shown"]:
            card |= _transferred(card, source, maps)
    return {
        "classes": classes,
        "figures": figures,
        "has_corloc": bool(resamples),
        "method_standings": Standings(compare(resamples)),
        "boxes": len(chosen[settings["shown"]]),
        "located": gallery,
        "unlocated": _unlocated(WEAK_LABELS.read(files.weak_labels), images, classes, chosen),
        "has_maps": source is not None,
    }


def _unlocated(
    weak_labels: pd.DataFrame,
    images: pd.DataFrame,
    classes: list[str],
    chosen: Mapping[str, pd.DataFrame],
) -> dict[str, pd.DataFrame]:
    """List by stage, as EXCLUSIONS, the labels of readable pictures that got no box."""
    labels = image_labels(weak_labels).merge(images[["image"]])
    labels = labels.assign(video=labels["image"], label=labels["class_name"])
    is_located = labels["class_name"].isin(classes)
    sought = labels[is_located & ~labels["difficult"]]
    unsought = labels.drop(sought.index)
    reasons = np.where(
        unsought["difficult"],
        "it is marked difficult",
        "every picture holds its class, so labels cannot locate it",
    )
    return {"localization": unsought.assign(reason=reasons)} | {
        name: sought[~among(sought, boxes, LABEL_KEY)].assign(reason="the method chose no box")
        for name, boxes in chosen.items()
    }


def _by_class(table: pd.DataFrame, column: str) -> dict[str | None, float]:
    """The mean is under None, since a class may be called "mean"."""
    return dict(zip([*table["class"][:-1], None], table[column], strict=True))


def _gallery(chosen: Mapping[str, pd.DataFrame], truth: pd.DataFrame, images: pd.DataFrame) -> Json:
    """Make every method's card for the same labels, with the worst box first."""
    rows = pd.concat(
        boxes.assign(method=name, iou=best_overlaps(boxes, truth)["iou"].to_numpy())
        for name, boxes in chosen.items()
    ).reset_index(drop=True)
    rows["verdict"] = np.select(
        [rows.iou > MIN_IOU, rows.iou.notna()], ["right", "wrong"], "unchecked"
    )
    # A label of each class and each pattern of verdicts, then a second of each, and so on.
    kinds = rows.groupby(LABEL_KEY).verdict.agg(" ".join).reset_index()
    turns = kinds.assign(turn=kinds.groupby(["class_name", "verdict"]).cumcount())
    labels = turns.sort_values(["turn", "class_name"], kind="stable").head(MOST_LABELS)[LABEL_KEY]
    shown = labels.merge(rows).sort_values("iou", kind="stable")
    positions, names = shown["image"].factorize()
    paths, true_rows = images.set_index("image")["path"], truth.groupby(LABEL_KEY).indices
    true_boxes = truth[list(CORNERS)].to_numpy(float).round(1)

    cards = []
    for row, position in zip(shown.to_dict("records"), positions.tolist(), strict=True):
        own = true_boxes[true_rows.get((row["image"], row["class_name"]), [])][:MOST_TRUE_BOXES]
        marks = [{"style": "object", "xyxy": [round(row[corner], 1) for corner in CORNERS]}]
        marks += [{"style": "truth", "xyxy": box} for box in own.tolist()]
        # Upwards, or 0.501 would read as a miss.
        iou = None if np.isnan(row["iou"]) else ceil(round(100 * row["iou"], 6)) / 100
        card = {name: row[name] for name in (*LABEL_KEY, "method", "verdict")}
        cards.append(card | {"iou": iou, "marks": marks, "picture": position, "maps": []})
    pictures = [embedded(Path(paths[name]), PICTURE_SIDE) for name in names]
    return {"cards": cards, "pictures": pictures, "labels": len(labels)}


def _transferred(card: Json, source: "SourceModel", maps: ImageArrays) -> Json:
    things, stuff = source.maps(maps[card["image"]], card["class_name"])
    nearest = source.class_relations[card["class_name"]].nearest_things
    return {
        "maps": [_map("Things", things, source.things), _map("Stuff", stuff, source.stuff)],
        "nearest": [source.things[at] for at in nearest],
    }


def _map(title: str, class_map: ClassMap, names: list[str]) -> Json:
    """Hue is the label, and brightness its score. Every hue is in the legend."""
    scores, labels = class_map.scores, class_map.labels
    shares = np.bincount(labels.ravel(), scores.ravel(), len(names))
    leading = [at for at in np.argsort(-shares) if shares[at] > NAMED_SHARE * shares.sum()]
    legend = dict(zip((names[at] for at in leading), PALETTE, strict=False))
    colours = np.array([ImageColor.getrgb(legend.get(name, OTHERS)) for name in names])
    painted = Image.fromarray((colours[labels] * scores[..., None]).astype(np.uint8))
    entries = list(legend.items())
    if np.count_nonzero(shares) > len(legend):
        entries.append(("others", OTHERS))
    return {"title": title, "source": data_url(painted, MAP_SIDE), "legend": entries}
