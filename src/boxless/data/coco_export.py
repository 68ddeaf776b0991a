"""This module writes any boxes as a COCO detection file."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from boxless.core.boxes import CORNERS
from boxless.storage.documents import write_document
from boxless.tables import FRAME_KEY

FORMAT_VERSION = 1


def write_coco(
    path: Path,
    pictures: pd.DataFrame,
    boxes: pd.DataFrame,
    classes: Sequence[str],
    description: str,
    key: Sequence[str] = FRAME_KEY,
    **sections: Sequence[Mapping[Any, Any]],
) -> None:
    """Images, annotations and categories take their ids from their order, counting from 1.

    `pictures` has the `key` columns, `file_name`, `width` and `height`. `boxes` has the `key`,
    `class_name` and CORNERS. Other columns of both are written too, as are further `sections`.
    """
    images = pictures.assign(id=np.arange(1, len(pictures) + 1))
    image_ids = boxes[list(key)].merge(images, how="left", validate="many_to_one")["id"]
    category_ids = {name: index for index, name in enumerate(classes, 1)}
    corners = boxes[list(CORNERS)].to_numpy(np.float64).round(2)
    sizes = (corners[:, 2:] - corners[:, :2]).round(2)
    annotations = boxes.drop(columns=[*key, "class_name", *CORNERS]).assign(
        id=np.arange(1, len(boxes) + 1),
        image_id=image_ids.to_numpy(np.int64),
        category_id=boxes["class_name"].map(category_ids),
        bbox=pd.Series(np.hstack([corners[:, :2], sizes]).tolist(), boxes.index, object),
        area=sizes.prod(axis=1).round(2),
        iscrowd=0,
    )
    content = {
        "info": {"description": description, "version": version("boxless")},
        "licenses": [],
        "categories": [{"id": index, "name": name} for name, index in category_ids.items()],
        "images": images.to_dict("records"),
        "annotations": annotations.to_dict("records"),
    }
    write_document(content | sections, path, FORMAT_VERSION)
