"""A small VidHOI dataset: real VidOR annotations at half size, with videos drawn from them."""

import json

import numpy as np
from video_files import write_video

from boxless.data.demo.palette import OBJECT_COLOURS, SHIRT

SPLITS = {
    "0001/2793806282": "training",
    "0001/3598080384": "training",
    "0009/11566930393": "validation",
}

# As the dataset's `synonyms`, these let the `pixels` detector find the rectangles.
SYNONYMS = {"dog": ["bag"], "stingray": ["broom"], "toy": ["sandwich"]}
GREY = 200


def build_vidhoi(shared, root):
    """Lay out training/, validation/ and video/ under `root`, and return it."""
    for name, split in SPLITS.items():
        content = json.loads((shared / "data/vidor-annotations" / f"{name}.json").read_bytes())
        _halve(content)
        annotation = root / split / f"{name}.json"
        annotation.parent.mkdir(parents=True, exist_ok=True)
        annotation.write_text(json.dumps(content))
        write_video(root / "video" / content["video_path"], _draw(content), rate=content["fps"])
    return root


def colour_of(category):
    return OBJECT_COLOURS[SYNONYMS[category][0]] if category in SYNONYMS else SHIRT


def _halve(content):
    for side in ("width", "height"):
        content[side] = (content[side] + 3) // 4 * 2  # H.264 wants even sides
    for entries in content["trajectories"]:
        for entry in entries:
            entry["bbox"] = {corner: value // 2 for corner, value in entry["bbox"].items()}


def _draw(content):
    background = np.full((content["height"], content["width"], 3), GREY, np.uint8)
    fills = {
        track["tid"]: np.full_like(background, colour_of(track["category"]))
        for track in content["subject/objects"]
    }
    for entries in content["trajectories"]:
        picture = background.copy()
        for entry in sorted(entries, key=_area, reverse=True):  # small ones stay in view
            box = entry["bbox"]
            window = np.s_[box["ymin"] : box["ymax"] + 1, box["xmin"] : box["xmax"] + 1]
            picture[window] = fills[entry["tid"]][window]
        yield picture


def _area(entry):
    box = entry["bbox"]
    return (box["xmax"] - box["xmin"]) * (box["ymax"] - box["ymin"])
