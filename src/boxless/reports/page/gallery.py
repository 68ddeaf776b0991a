"""As many labels as fit the page, as the JSON that gallery.js draws."""

import base64
import json
import zlib
from dataclasses import asdict, dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2.utils import htmlsafe_json_dumps
from PIL import Image
from tqdm import tqdm

from boxless.data.media.pictures import read_picture
from boxless.scene_graphs.audit.accounts import Account, accounts_of
from boxless.scene_graphs.audit.marks import attention_layer
from boxless.scene_graphs.audit.records import LabelRecords
from boxless.scene_graphs.audit.verdicts import Verdict

MOST_LABELS = 2000
PICTURE_SIDE, ATTENTION_SIDE = 640, 96  # the longest, in pixels


@dataclass(frozen=True)
class Gallery:
    cards: list[dict[str, Any]]  # mistakes first
    pictures: list[dict[str, Any]]  # shared by the cards of a frame


def build_gallery(records: LabelRecords, max_bytes: int) -> Gallery:
    labels = _in_turns(records.labels).head(MOST_LABELS)
    cards: list[dict[str, Any]] = []
    pictures: list[dict[str, Any]] = []
    positions: dict[Path | None, int | None] = {None: None}
    accounts = accounts_of(labels, records)
    for account in tqdm(accounts, "gallery", len(labels), leave=False, disable=None):
        path = account.picture
        new = [_picture(path)] if path and path not in positions else []
        card = _card(account) | {"picture": positions.setdefault(path, len(pictures))}
        max_bytes -= len(as_json([card, *new]))
        if max_bytes < 0:
            break
        cards.append(card)
        pictures += new
    order = list(Verdict)
    return Gallery(sorted(cards, key=lambda card: order.index(card["verdict"])), pictures)


def as_json(value: object) -> str:
    """ASCII that is safe inside a script element."""
    return htmlsafe_json_dumps(value, json.dumps, separators=(",", ":"), allow_nan=False)


def _in_turns(labels: pd.DataFrame) -> pd.DataFrame:
    """One label of each verdict, reason and class, then a second of each, and so on.

    Within a kind, frames come in an order fixed by their names, so that kinds share pictures.
    """
    names = labels.video + "/" + labels.frame.astype(str)
    shuffled = labels.assign(lot=[zlib.crc32(name.encode()) for name in names])
    shuffled = shuffled.sort_values("lot", kind="stable")
    turn = shuffled.groupby(["verdict", "reason", "object_class"]).cumcount()
    return shuffled.assign(turn=turn).sort_values("turn", kind="stable")


def _card(account: Account) -> dict[str, Any]:
    prompts = [
        {
            "role": prompt.role,
            "text": prompt.text,
            "source": data_url(attention_layer(prompt.attention), ATTENTION_SIDE),
        }
        for prompt in account.prompts
    ]
    return vars(account) | {
        "candidates": list(map(vars, account.candidates)),
        "marks": list(map(asdict, account.marks)),
        "prompts": prompts,
    }


def _picture(path: Path) -> dict[str, Any]:
    """`width` and `height` are the original's, which boxes refer to."""
    image = Image.fromarray(read_picture(path))
    return {"width": image.width, "height": image.height, "source": data_url(image, PICTURE_SIDE)}


def data_url(image: Image.Image, side: int) -> str:
    image.thumbnail((side, side))
    image.save(encoded := BytesIO(), "WEBP", quality=65, method=2)
    return f"data:image/webp;base64,{base64.b64encode(encoded.getvalue()).decode()}"
