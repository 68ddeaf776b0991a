"""Every reader of COCO's JSON must get these right: ids, and flags as other tools spell them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from boxless.core.errors import some_of
from boxless.core.text import visible

Record = Mapping[str, Any]

FLAGS = {
    **dict.fromkeys(["0", "0.0", "false", "no", "none", ""], False),
    **dict.fromkeys(["1", "1.0", "true", "yes"], True),
}
CROWD_KEYS = ("iscrowd", "is_crowd", "isCrowd")
XYWH = 1  # Detectron2's `bbox_mode` for COCO's own boxes


def id_text(value: object) -> str:
    """The ids 7, 7.0 and "7" are one."""
    return str(value).removesuffix(".0")


def flag(record: Record, key: str) -> bool:
    """This and the functions below raise what `parsing` reports."""
    if (value := FLAGS.get(str(record.get(key)).strip().lower())) is None:
        raise ValueError(f"{key} is {record[key]!r}. Give 0 or 1.")
    return value


def is_crowd(annotation: Record) -> bool:
    return any(flag(annotation, key) for key in CROWD_KEYS if key in annotation)


def stated_box(annotation: Record) -> Any:
    """The `bbox` is refused if another key says that it is not x, y, width and height."""
    if annotation.get("bbox_mode", XYWH) != XYWH:
        raise ValueError(f"bbox_mode is {annotation['bbox_mode']!r}. Give x, y, width and height.")
    return annotation["bbox"]


def require_distinct(values: Iterable[object], owners: str, key: str) -> None:
    if twice := [value for value, count in Counter(map(id_text, values)).items() if count > 1]:
        raise ValueError(f"several {owners} have the {key} {some_of(twice)}. Give each its own.")


def category_names(content: Record) -> dict[str, str]:
    """The names are keyed by `id_text`."""
    kinds = [(id_text(kind["id"]), visible(kind["name"])) for kind in content["categories"]]
    require_distinct((number for number, _ in dict.fromkeys(kinds)), "categories", "id")
    return dict(kinds)


def distinct_images(content: Record) -> list[Record]:
    images: list[Record] = content["images"]
    for key in ("id", "file_name"):
        require_distinct((image[key] for image in images), "images", key)
    return images
