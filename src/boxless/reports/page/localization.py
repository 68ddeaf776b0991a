"""What the page shows of localization: its methods' figures, and a gallery of maps and boxes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from PIL import Image

from boxless.data.media.pictures import read_picture
from boxless.localization.evaluation import AVERAGE_PRECISION, MIN_IOU, best_overlaps, corloc
from boxless.localization.tables import (
    CHOSEN_BOXES,
    CLASSES,
    DETECTED_BOXES,
    IMAGES,
    LABEL_KEY,
    TRUE_BOXES,
    as_windows,
    boxes_of,
)
from boxless.localization.transfer.maps import ClassMap
from boxless.reports.page.gallery import data_url
from boxless.storage.image_arrays import ImageArrays

if TYPE_CHECKING:
    from boxless.localization.transfer.source_model import SourceModel

MOST_CARDS = 120
PICTURE_SIDE = 320
NAMED_SHARE = 0.03  # of a map's scores, from which a class is in its legend
PALETTE = np.array(colormaps["tab20"](np.r_[0:20:2, 1:20:2], bytes=True))[:, :3]


@dataclass(frozen=True)
class LocalizationFiles:
    classes: Path
    images: Path
    truth: Path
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
    figures = {}
    if len(training):
        for name, boxes in chosen.items():
            figures[name, "CorLoc"] = _by_class(corloc(boxes, training), "corloc")
    if len(test):
        for file in files.detections:
            table = AVERAGE_PRECISION[settings["metric"]](DETECTED_BOXES.read(file), test, classes)
            figures[file.parent.name, "AP"] = _by_class(table, "ap")
    shown = chosen[settings["shown"]]
    cards = _cards(shown, training, images, source, ImageArrays(files.feature_maps, "map"))
    shown_cards = list(islice(cards, MOST_CARDS))
    return {"classes": classes, "figures": figures, "boxes": len(shown), "cards": shown_cards}


def _by_class(table: pd.DataFrame, column: str) -> dict[str | None, float]:
    """The mean is under None, since a class may be called "mean"."""
    return dict(zip([*table["class"][:-1], None], table[column], strict=True))


def _cards(
    chosen: pd.DataFrame,
    truth: pd.DataFrame,
    images: pd.DataFrame,
    source: "SourceModel | None",
    maps: ImageArrays,
) -> Iterator[dict[str, Any]]:
    """A label of each class in turn, whether right or wrong."""
    paths = images.set_index("image")["path"]
    truth = truth[~truth["crowd"]]
    overlaps = best_overlaps(chosen, truth)["iou"].to_numpy()
    windows, true_windows = as_windows(chosen, images), as_windows(truth, images)
    rows_of = truth.groupby(LABEL_KEY).indices
    for row in np.lexsort([chosen["class_name"], chosen.groupby("class_name").cumcount()]):
        image, name = chosen[LABEL_KEY].iloc[row]
        picture = Image.fromarray(read_picture(Path(paths[image])))
        picture.thumbnail((PICTURE_SIDE, PICTURE_SIDE))
        panels = [{"title": "", "source": data_url(picture, PICTURE_SIDE), "legend": {}}]
        nearest = []
        if source:
            things, stuff = source.maps(maps[image], name)
            panels += [
                _panel("Things", things, source.things),
                _panel("Stuff", stuff, source.stuff),
            ]
            nearest = [source.things[at] for at in source.class_relations[name].nearest_things]
        yield {
            "image": image,
            "class_name": name,
            "iou": overlaps[row],
            "verdict": "right" if overlaps[row] > MIN_IOU else "wrong",
            "nearest": nearest,
            "size": picture.size,
            "chosen": windows[row],
            "true": true_windows[rows_of.get((image, name), [])],
            "panels": panels,
        }


def _panel(title: str, class_map: ClassMap, names: list[str]) -> dict[str, Any]:
    """Hue is the label, and brightness its score."""
    scores, labels = class_map.scores, class_map.labels
    colours = PALETTE[np.arange(len(names)) % len(PALETTE)]
    painted = Image.fromarray((colours[labels] * scores[..., None]).astype(np.uint8))
    shares = np.bincount(labels.ravel(), scores.ravel(), len(names)) / scores.size
    named = [at for at in np.argsort(-shares)[:3] if shares[at] >= NAMED_SHARE]
    legend = {names[at]: f"#{colours[at].tobytes().hex()}" for at in named}
    return {"title": title, "source": data_url(painted, PICTURE_SIDE), "legend": legend}
