"""This module says what one cell of a user's table may hold."""

import re
from typing import Any

from boxless.core.text import plain

MAX_CELL_LENGTH = 1000
CONTROL_CHARACTER = r"[\x00-\x08\x0e-\x1f]"
SHEET_ERROR = r"#(REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!|SPILL!|##+)"
POINT_GROUPED, COMMA_GROUPED = r"[1-9]\d?\.\d{3}", r"[1-9]\d{0,2},\d{3}"  # 1.250 and 1,250
YES, NO = r"1([.,]0+)?|y|yes|t|true|x|✓", r"-1|0([.,]0+)?|n|no|f|false|absent|negative|wrong"
BLANKS = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "none", "null"})
SPLIT_WORDS = {"train": "train", "training": "train", "test": "test", "testing": "test"}


class CellError(Exception):
    """Its message completes "labels.csv, row 7: "."""


def filled(text: str) -> str | None:
    """The result is the `plain` text, or None if it stands for an empty cell."""
    return None if (text := plain(text)) in BLANKS else text


def check_cell(column: str, text: str) -> None:
    if len(text) > MAX_CELL_LENGTH:
        raise CellError(f"{column} is longer than the limit of {MAX_CELL_LENGTH} characters.")
    if "\n" in text or "\r" in text:
        raise CellError(f"{column} runs over several lines. Is a quotation mark left open?")
    if re.fullmatch(SHEET_ERROR, text):
        raise CellError(f"{column} is {text}, a spreadsheet's error.")
    if re.search(CONTROL_CHARACTER, text):
        raise CellError(f"{column} {text!r} holds a control character.")


def one_name(column: str, text: str) -> str:
    if re.search(r"[,;|]|^\[.*\]$", text):
        several = "classes" if column != "predicate" else "predicates"
        raise CellError(f"'{text}' looks like several {several}. Give each its own row.")
    if re.fullmatch(r"[\"'`“”„〃″′?^*_–—-]+|ditto|idem|same as above", text):
        raise CellError(f"the {column} '{text}' stands for another word. Write that word out.")
    return text


def parse_frame(text: str) -> int:
    match = re.fullmatch(r"(\d{1,9})([.,]00?)?", text)
    if not match:
        raise CellError(f"the frame '{text}' is not a whole number such as 1250.")
    if int(match[1]) == 0:
        raise CellError("the frame is 0, but frames count from 1.")
    return int(match[1])


def parse_seconds(column: str, text: str, decimal_comma: bool) -> float:
    match = re.fullmatch(r"(?:(?:(\d{1,3}):)?(\d{1,4}):)?([\d.,][\d.,e+-]*) ?(?:s|secs?)?", text)
    if match:
        hours, minutes = int(match[1] or 0), int(match[2] or 0)
        seconds = parse_number(column, match[3], decimal_comma or bool(match[2]))
        if not (match[2] and seconds >= 60) and not (match[1] and minutes >= 60):
            return 3600 * hours + 60 * minutes + seconds
    if re.fullmatch(r"\d+([:;]\d\d){3}", text):
        raise CellError(
            f"the {column} '{text}' is a timecode, whose rate and first frame need not be the "
            "video's. Give the time from the video's start, as 65.5, 1:05.5 or 0:01:05.5."
        )
    raise CellError(f"the {column} '{text}' is not of the form 65.5, 1:05.5 or 0:01:05.5.")


def past_the_end(column: str, durations: Any, row: Any) -> str:
    """It says that a row's `column` is past its video's end. `durations` are by row."""
    hint = " A spreadsheet may have turned m:ss into h:mm:00." if row[column] % 60 == 0 else ""
    end = durations[row.name]
    return f"the {column} is {row[column]:g} s, but {row.typed} ends at {end:.2f} s.{hint}"


def ambiguous(column: str, text: str) -> str:
    """The result is the fault of a number whose mark may group thousands or begin decimals."""
    other = text.replace(",", ".") if "," in text else text.replace(".", ",")
    return f"{column} '{text}' is ambiguous. Write {re.sub('[.,]', '', text)} or {other}."


def parse_number(column: str, text: str, decimal_comma: bool) -> float:
    if not decimal_comma and re.fullmatch(COMMA_GROUPED, text):
        raise CellError(ambiguous(column, text))
    if not re.fullmatch(r"[-+]?(\d{1,9}([.,]\d*)?|[.,]\d+)([eE][-+]?0?\d)?", text):
        raise CellError(f"{column} '{text}' is not a number such as 1250.5.")
    return float(text.replace(",", "."))


def parse_corner(column: str, text: str, decimal_comma: bool) -> float:
    """Where commas are decimal, 1.250 pixels may be a spreadsheet's 1250."""
    if decimal_comma and re.fullmatch(POINT_GROUPED, text):
        raise CellError(ambiguous(column, text))
    return parse_number(column, text, decimal_comma)


def parse_yes(column: str, text: str) -> bool:
    if not re.fullmatch(f"{YES}|{NO}", text):
        raise CellError(f"{column} is '{text}'. Write yes or no, or leave it empty.")
    return bool(re.fullmatch(YES, text))


def parse_split(text: str) -> str:
    if text not in SPLIT_WORDS:
        raise CellError(f"the split '{text}' is neither train nor test.")
    return SPLIT_WORDS[text]
