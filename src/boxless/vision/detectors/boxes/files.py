"""Reading another tool's detections into one table."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from boxless.core.boxes import CORNERS
from boxless.core.errors import BoxlessError
from boxless.core.text import read_text, visible
from boxless.data.reading import parsing
from boxless.data.sheets.tool_table import Columns, read_tool_table, refuse

COLUMNS = Columns(
    words=("video", "class"),
    boxes={"the box": CORNERS},
    defaults={"frame": 1, "score": 1},
)
NUMBERED_FRAME = re.compile(r"(.+)[/\\](\d{1,9})\.\w+")  # as in clip.mp4/000012.png


def read_boxes(path: Path, ids: Path | None) -> tuple[pd.DataFrame, list[str]]:
    """A row for each box, and every class that the file names.

    Rows have `video`, `frame`, `class`, `score`, CORNERS, and the `width` and `height` of the
    picture that the tool saw, if it says. One that reads in two ways comes twice, under one index.
    """
    if path.suffix.lower() == ".json":
        rows, classes = _read_coco(path, ids)
    elif ids:
        raise BoxlessError(f"The setting ids would do nothing: {path} is not a COCO JSON file.")
    else:
        rows = read_tool_table(path, COLUMNS).assign(width=np.nan, height=np.nan)
        classes = rows["class"].cat.categories.tolist()
    wrong = ~rows["score"].between(0, 1)
    refuse(path, wrong, "the score {} is not from 0 to 1.", rows["score"])
    return rows, classes


def _read_coco(path: Path, ids: Path | None) -> tuple[pd.DataFrame, list[str]]:
    with parsing(path, "COCO detections"):
        content = json.loads(read_text(path))
        is_bare = isinstance(content, list)
        found = content if is_bare else content["annotations"]
        found = [each for each in found if not each.get("iscrowd")]
        stated = np.array([each["bbox"] for each in found], float).reshape(len(found), 4)
        corner, size = stated[:, :2], stated[:, 2:]
        rows = pd.DataFrame(np.hstack([corner, corner + size]), columns=CORNERS).assign(
            score=[float(each.get("score", 1)) for each in found],
            **{key: [str(each[key]) for each in found] for key in ("image_id", "category_id")},
        )
    if rows.empty:
        raise BoxlessError(f"{path} has no boxes.")
    if is_bare and ids is None:
        raise BoxlessError(
            f"{path} is a list of COCO results, which has ids in place of names. Point the "
            "detector's setting ids at the COCO file with their images and categories, or give "
            "one file with images, categories and annotations."
        )
    with parsing(ids or path, "COCO images and categories"):
        named = json.loads(read_text(ids)) if ids else content
        classes = {str(kind["id"]): visible(kind["name"]) for kind in named["categories"]}
        places = pd.DataFrame(place for image in named["images"] for place in _places(image))
        known = {"image_id": places["image_id"].tolist(), "category_id": list(classes)}

    rows.index += 1
    for key, values in known.items():
        cause = f"{ids or 'the file'} does not list the {key} {{}}."
        refuse(path, ~rows[key].isin(values), cause, rows[key])
    is_sound = (size >= 0).all(axis=1) & np.isfinite(corner + size).all(axis=1)
    refuse(path, pd.Series(~is_sound, rows.index), "its bbox is not x, y, width and height.")
    if stated.max() <= 1:
        raise BoxlessError(f"{path}: the boxes look like fractions of the picture. Give pixels.")
    rows["class"] = rows["category_id"].map(classes)
    return rows.join(places.set_index("image_id"), on="image_id"), list(classes.values())


def _places(image: dict[str, Any]) -> list[dict[str, Any]]:
    """A file such as clip/000012.png is a picture of that name, or frame 12 of the video clip."""
    if "video" in image and "frame" in image:
        readings = [(image["video"], image["frame"])]
    else:
        numbered = NUMBERED_FRAME.fullmatch(image["file_name"])
        readings = [(image["file_name"], 1), *([numbered.groups()] if numbered else [])]
    size = {side: float(image.get(side) or np.nan) for side in ("width", "height")}
    return [
        {"image_id": str(image["id"]), "video": str(video), "frame": int(frame), **size}
        for video, frame in readings
    ]
