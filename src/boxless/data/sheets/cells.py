"""One row of a user's labels.csv, from its cells as typed."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from boxless.core.boxes import BOXES
from boxless.core.text import plain
from boxless.data.reading import Box

REQUIRED_COLUMNS = ("video", "subject", "predicate", "object")
COLUMNS = (*REQUIRED_COLUMNS, "frame", "time", "split", "subject_id", "object_id", *BOXES)

MAX_CELL_LENGTH = 1000
BLANKS = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "none", "null"})
SPLIT_WORDS = {"train": "train", "training": "train", "test": "test", "testing": "test"}


class CellError(Exception):
    """Completes "labels.csv, row 7: "."""


@dataclass(frozen=True)
class LabelRow:
    number: int  # as a spreadsheet shows it
    video: str
    subject: str
    predicate: str
    object: str
    ids: tuple[str, str]  # of the subject and the object; may be empty
    frame: int | None
    time: float | None  # seconds
    split: str | None
    boxes: tuple[Box, Box] | None


def parse_row(number: int, cells: Mapping[str, str], *, decimal_comma: bool) -> LabelRow:
    """`cells` are by column, and stripped. `decimal_comma` says that 1,234 is not a thousand."""
    given = filled(cells)
    if missing := [column for column in REQUIRED_COLUMNS if column not in given]:
        raise CellError(f"it has no {' and no '.join(missing)}.")
    boxes = parse_boxes(given, BOXES, decimal_comma)
    return LabelRow(
        number=number,
        video=cells["video"],
        subject=one_name("subject", given["subject"]),
        predicate=one_name("predicate", given["predicate"]),
        object=one_name("object", given["object"]),
        ids=(given.get("subject_id", ""), given.get("object_id", "")),
        frame=_frame(given["frame"]) if "frame" in given else None,
        time=_seconds(given["time"], decimal_comma) if "time" in given else None,
        split=parse_split(given["split"]) if "split" in given else None,
        boxes=(boxes[0], boxes[1]) if boxes else None,
    )


def filled(cells: Mapping[str, str]) -> dict[str, str]:
    """In their `plain` form."""
    return {column: text for column in cells if (text := plain(cells[column])) not in BLANKS}


def check_cell(column: str, text: str) -> None:
    if len(text) > MAX_CELL_LENGTH:
        raise CellError(f"{column} is longer than the limit of {MAX_CELL_LENGTH} characters.")
    if "\n" in text:
        raise CellError(f"{column} runs over several lines. Is a quotation mark left open?")
    if re.search(r"[\x00-\x08\x0e-\x1f]", text):
        raise CellError(f"{column} {text!r} holds a control character.")


def one_name(column: str, text: str) -> str:
    if re.search(r"[,;|]|^\[.*\]$", text):
        several = "classes" if column != "predicate" else "predicates"
        raise CellError(f"'{text}' looks like several {several}. Give each its own row.")
    return text


def _frame(text: str) -> int:
    match = re.fullmatch(r"(\d{1,9})([.,]00?)?", text)
    if not match:
        raise CellError(f"the frame '{text}' is not a whole number such as 1250.")
    if int(match[1]) == 0:
        raise CellError("the frame is 0, but frames count from 1.")
    return int(match[1])


def _seconds(text: str, decimal_comma: bool) -> float:
    match = re.fullmatch(r"(?:(?:(\d{1,3}):)?(\d{1,4}):)?([\d.,][\d.,e+-]*) ?(?:s|secs?)?", text)
    if match:
        hours, minutes = int(match[1] or 0), int(match[2] or 0)
        seconds = parse_number("time", match[3], decimal_comma or bool(match[2]))
        if not (match[2] and seconds >= 60) and not (match[1] and minutes >= 60):
            return 3600 * hours + 60 * minutes + seconds
    raise CellError(f"the time '{text}' is not of the form 65.5, 1:05.5 or 0:01:05.5.")


def parse_number(column: str, text: str, decimal_comma: bool) -> float:
    if not decimal_comma and re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        thousands, decimal = text.replace(",", ""), text.replace(",", ".")
        raise CellError(f"{column} '{text}' is ambiguous. Write {thousands} or {decimal}.")
    if not re.fullmatch(r"[-+]?(\d{1,9}([.,]\d*)?|[.,]\d+)([eE][-+]?0?\d)?", text):
        raise CellError(f"{column} '{text}' is not a number such as 1250.5.")
    return float(text.replace(",", "."))


def parse_corner(column: str, text: str, decimal_comma: bool) -> float:
    """Where commas are decimal, 1.250 pixels may be a spreadsheet's 1250."""
    if decimal_comma and re.fullmatch(r"[1-9]\d?\.\d{3}", text):
        thousands, decimal = text.replace(".", ""), text.replace(".", ",")
        raise CellError(f"{column} '{text}' is ambiguous. Write {thousands} or {decimal}.")
    return parse_number(column, text, decimal_comma)


def parse_split(text: str) -> str:
    if text not in SPLIT_WORDS:
        raise CellError(f"the split '{text}' is neither train nor test.")
    return SPLIT_WORDS[text]


def parse_boxes(given: Mapping[str, str], columns: Sequence[str], decimal_comma: bool) -> list[Box]:
    """A box for each four of `columns`, or none."""
    missing = [column for column in columns if column not in given]
    if len(missing) == len(columns):
        return []
    if missing:
        count = {4: "four", 8: "eight"}[len(columns)]
        raise CellError(f"it has no {', '.join(missing)}. Give all {count} corners, or none.")
    corners = [parse_corner(column, given[column], decimal_comma) for column in columns]
    if max(corners) <= 1:
        raise CellError("its boxes look like fractions of the picture. Give them in pixels.")
    boxes = [tuple(corners[start : start + 4]) for start in range(0, len(corners), 4)]
    for first_column, (x1, y1, x2, y2) in zip(columns[::4], boxes, strict=True):
        if x2 <= x1 or y2 <= y1:
            whose = first_column.replace("_x1", "'s box").replace("x1", "box")
            raise CellError(
                f"the {whose} ({x1:g}, {y1:g}, {x2:g}, {y2:g}) is empty. Give the top left "
                "and bottom right corners, not a width and a height."
            )
    return boxes
