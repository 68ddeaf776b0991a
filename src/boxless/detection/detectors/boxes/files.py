"""Reading another tool's detections into one table."""

import json
import re
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from boxless.core.boxes import CORNERS
from boxless.core.errors import BoxlessError
from boxless.core.text import read_text
from boxless.data.formats.coco_records import (
    Record,
    category_names,
    flag,
    id_text,
    is_crowd,
    require_distinct,
    stated_box,
)
from boxless.data.media.names import is_video_name
from boxless.data.reading import parsing
from boxless.data.sheets.reading import column_name
from boxless.data.sheets.tool_table import (
    SCORE_LIKE,
    SCORE_NAMES,
    Columns,
    read_tool_table,
    refuse,
    require_pixels,
)

COLUMNS = Columns(
    words=("video", "class"),
    boxes={"the box": CORNERS},
    defaults={"frame": 1, "score": 1},
)
NUMBERED_FRAME = re.compile(r"(.+)[/\\](\d{1,9})\.\w+")  # as in clip.mp4/000012.png


class BoxFile(NamedTuple):
    """A file has a row for each box. One that reads in two ways comes twice, under one index.

    Rows have `video`, `frame`, `class`, `score`, CORNERS, and the `width` and `height` of the
    picture that the tool saw, if it says.
    """

    rows: pd.DataFrame
    classes: list[str]  # all that the file names
    faults: dict[str, str]  # by `video`; each matters only if that reading is the one in use


def read_boxes(path: Path, ids: Path | None) -> BoxFile:
    if path.suffix.lower() == ".json":
        file = _read_coco(path, ids)
    elif ids:
        raise BoxlessError(f"The setting ids would do nothing: {path} is not a COCO JSON file.")
    else:
        rows = read_tool_table(path, COLUMNS).assign(width=np.nan, height=np.nan)
        file = BoxFile(rows, rows["class"].cat.categories.tolist(), {})
    scores = file.rows["score"]
    refuse(path, ~scores.between(0, 1), "the score {} is not from 0 to 1.", scores)
    return file


def _read_coco(path: Path, ids: Path | None) -> BoxFile:
    with parsing(path, "COCO detections"):
        content = json.loads(read_text(path))
        is_bare = isinstance(content, list)
        found = content if is_bare else content["annotations"]
        found = [each for each in found if not (is_crowd(each) or flag(each, "ignore"))]
        stated = np.array(list(map(stated_box, found)), float).reshape(len(found), 4)
        corner, size = stated[:, :2], stated[:, 2:]
        rows = pd.DataFrame(np.hstack([corner, corner + size]), columns=CORNERS).assign(
            score=_scores(found),
            **{key: [id_text(each[key]) for each in found] for key in ("image_id", "category_id")},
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
        classes, images = category_names(named), named["images"]
        require_distinct((image["id"] for image in images), "images", "id")
        places = pd.DataFrame(place for image in images for place in _places(image))
        known = {"image_id": places["image_id"].tolist(), "category_id": list(classes)}
        files = {id_text(image["id"]): image.get("file_name", "") for image in images}

    rows.index += 1
    if ids and any(files.values()):
        with parsing(path, f"results for the images of {ids}"):
            rows["image_id"] = _image_ids(found, files)
    for key, values in known.items():
        cause = f"{ids or 'the file'} does not list the {key} {{}}."
        refuse(path, ~rows[key].isin(values), cause, rows[key])
    is_sound = (size >= 0).all(axis=1) & np.isfinite(corner + size).all(axis=1)
    refuse(path, pd.Series(~is_sound, rows.index), "its bbox is not x, y, width and height.")
    require_pixels(path, stated.max())
    rows["class"] = rows["category_id"].map(classes)
    rows = rows.join(places.set_index("image_id"), on="image_id")
    return BoxFile(rows, list(classes.values()), _faults(places, files))


def _scores(found: Sequence[Record]) -> list[float]:
    """An annotation without a score gets 1. CVAT keeps further keys under `attributes`."""
    found = [
        {**each["attributes"], **each} if isinstance(each.get("attributes"), dict) else each
        for each in found
    ]
    keys = {column_name(key): key for key in sorted({key for each in found for key in each})}
    meant = [keys[name] for name in SCORE_NAMES if name in keys]
    if not meant and (near := [keys[name] for name in keys if SCORE_LIKE.fullmatch(name)]):
        raise ValueError(f"it has the key '{near[0]}' and no score. Name it score, or remove it.")
    return [float(next((each[key] for key in meant if key in each), 1)) for each in found]


def _image_ids(found: Sequence[Record], files: dict[str, str]) -> list[str]:
    """Ultralytics gives a file's stem as the `image_id`, so a box's own `file_name` decides."""
    paths = {image: PureWindowsPath(file) for image, file in files.items()}
    by_name: dict[str, list[str]] = {}
    for image, path in paths.items():
        by_name.setdefault(path.name, []).append(image)

    def meant(image: str, file: str | None) -> str:
        if file is None or (file == files.get(image) and len(PureWindowsPath(file).parts) > 1):
            return image
        fitting = by_name.get(PureWindowsPath(file).name, [])
        if len(fitting) > 1:
            own = PureWindowsPath(file)
            fitting = [each for each in fitting if _ends_alike(paths[each].parts, own.parts)]
        if len(fitting) != 1:
            raise ValueError(f"the file_name {file!r} fits {len(fitting)} of them.")
        return fitting[0]

    stated = [(id_text(each["image_id"]), each.get("file_name")) for each in found]
    unnamed = sorted({image for image, file in stated if file is None})
    stems = {image: re.sub(r"^0+(?=\d+$)", "", path.stem) for image, path in paths.items()}
    by_stem = {stem: files[image] for image, stem in stems.items()}
    if all(image in by_stem and image in files for image in unnamed):
        for image in (image for image in unnamed if stems[image] != image):
            raise ValueError(
                f"the image_id {image} could be {files[image]}, which has that id, or "
                f"{by_stem[image]}, since some tools give a file's stem. Give each box its "
                "file_name, or give one file with images, categories and annotations."
            )
    images = {each: meant(*each) for each in dict.fromkeys(stated)}
    return [images[each] for each in stated]


def _ends_alike(first: Sequence[str], second: Sequence[str]) -> bool:
    return all(a == b for a, b in zip(reversed(first), reversed(second), strict=False))


def _places(image: Record) -> list[dict[str, Any]]:
    """A file such as clip/000012.png is a picture of that name, or frame 12 of the video clip."""
    name = str(image["video"] if "video" in image and "frame" in image else image["file_name"])
    if "frame" in image and ("video" in image or is_video_name(name)):
        readings = [(name, image["frame"])]
    elif is_video_name(name):
        raise ValueError(f"the image {image['id']} is the video {name}. Give it the key frame.")
    else:
        numbered = NUMBERED_FRAME.fullmatch(name)
        readings = [(name, 1), *([(numbered[1], numbered[2])] if numbered else [])]
    if float(readings[0][1]) % 1:
        raise ValueError(f"the frame {image['frame']} of {name} is not a whole number.")
    size = {side: float(image.get(side) or np.nan) for side in ("width", "height")}
    return [
        {"image_id": id_text(image["id"]), "video": video, "frame": int(float(frame)), **size}
        for video, frame in readings
    ]


def _faults(places: pd.DataFrame, files: dict[str, str]) -> dict[str, str]:
    """Check every image, since even one with no box shows how the frames are numbered."""
    causes = {
        "{file} is frame {frame} of {video}, but frames count from 1. Number them so.": (
            places["frame"] < 1
        ),
        "several images are frame {frame} of {video}, such as {file}. List each once.": (
            places.duplicated(["video", "frame"])
        ),
    }
    return {
        video: cause.format(file=files[image] or f"the image {image}", frame=frame, video=video)
        for cause, wrong in causes.items()
        for image, video, frame in places.loc[wrong, ["image_id", "video", "frame"]].to_numpy()
    }
