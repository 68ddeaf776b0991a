"""As many labels as fit the page, as the JSON that gallery.js draws."""

import base64
import json
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from io import BytesIO
from itertools import combinations
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2.utils import htmlsafe_json_dumps
from PIL import Image

from boxless.core.boxes import OBJECT_BOX, SUBJECT_BOX
from boxless.core.progress import tracked
from boxless.data.media.extraction import on_disk
from boxless.data.media.pictures import read_picture
from boxless.scene_graphs.audit.accounts import Account, accounts_of
from boxless.scene_graphs.audit.drawn_boxes import attention_layer
from boxless.scene_graphs.audit.records import LabelRecords, differing
from boxless.tables import FRAME_KEY, LABEL_KEY, among, on_frames
from boxless.vocabulary import NO_OBJECT

MOST_LABELS = 2000
MOST_QUESTIONS, QUESTIONS_SHARE = 100, 0.4  # of a review, and their share of the room at most
PICTURE_SIDE, ATTENTION_SIDE = 640, 96  # the longest, in pixels

Json = dict[str, Any]


@dataclass(frozen=True)
class Matching:
    """A matching is one set of pseudo-labels."""

    experiments: list[str]  # that share it
    detector: str
    records: LabelRecords


@dataclass
class Gallery:
    cards: list[Json] = field(default_factory=list)  # one for each shown label and matching
    questions: list[Json] = field(default_factory=list)  # the next matches to review
    pictures: list[Json] = field(default_factory=list)  # shared by all of a frame
    # For two matchings' positions, as "0-1", the number of labels on which they differ.
    differences: dict[str, int] = field(default_factory=dict)


def build_gallery(
    matchings: Sequence[Matching], unreviewed: pd.DataFrame, max_bytes: int
) -> Gallery:
    """The first matching's labels decide which are shown. `unreviewed` is the rest of its queue."""
    differences = {
        (a, b): differing(
            first.records, second.records, same_detector=first.detector == second.detector
        )
        for (a, first), (b, second) in combinations(enumerate(matchings), 2)
    }
    counts = {f"{a}-{b}": len(labels) for (a, b), labels in differences.items()}
    gallery, audited = Gallery(differences=counts), matchings[0].records
    room = _Room(gallery.pictures, max_bytes - len(as_json(counts)))
    for question in _questions(unreviewed.head(MOST_QUESTIONS), audited):
        if not room.try_adding([question], leaving=(1 - QUESTIONS_SHARE) * max_bytes):
            break
        gallery.questions.append(question)
    labels = _by_priority(audited.labels, list(differences.values())).head(MOST_LABELS)
    every = _cards(labels[LABEL_KEY], matchings, differences)
    for cards in tracked(every, "gallery", "label", len(labels)):
        if not room.try_adding(cards):
            break
        gallery.cards += cards
    return gallery


def as_json(value: object) -> str:
    """Return JSON in ASCII that is safe inside a script element."""
    return htmlsafe_json_dumps(value, json.dumps, separators=(",", ":"), allow_nan=False)


def data_url(image: Image.Image, side: int) -> str:
    image.thumbnail((side, side))
    image.save(encoded := BytesIO(), "WEBP", quality=65, method=2)
    return f"data:image/webp;base64,{base64.b64encode(encoded.getvalue()).decode()}"


def embedded(path: Path, side: int = PICTURE_SIDE) -> Json:
    """`width` and `height` are the original's, which boxes refer to."""
    image = Image.fromarray(read_picture(path))
    return {"width": image.width, "height": image.height, "source": data_url(image, side)}


class _Room:
    """It counts the bytes left in the page. Each picture is paid for once."""

    def __init__(self, pictures: list[Json], size: int) -> None:
        self.pictures, self.size = pictures, size
        self.positions: dict[Path | None, int | None] = {None: None}

    def try_adding(self, items: list[Json], leaving: float = 0) -> bool:
        """Say if `items`, all of one picture, fit. The picture's path becomes its position."""
        path = items[0]["picture"]
        new = [] if path in self.positions else [embedded(path)]
        position = self.positions.get(path, len(self.pictures))
        for item in items:
            item["picture"] = position
        if (left := self.size - len(as_json([*items, *new]))) < leaving:
            return False
        self.size, self.positions[path] = left, position
        self.pictures += new
        return True


def _by_priority(labels: pd.DataFrame, differences: list[pd.DataFrame]) -> pd.DataFrame:
    """Put one label of each kind first. Then the most doubtful alternate with more of each kind.

    A kind is a verdict, a reason, a class, and the experiments that differ. Within it, frames come
    in an order fixed by their names, so that kinds share pictures.
    """
    names = labels.video + "/" + labels.frame.astype(str)
    differs = {f"differs_{n}": among(labels, own, LABEL_KEY) for n, own in enumerate(differences)}
    rows = labels.assign(name_hash=[zlib.crc32(name.encode()) for name in names], **differs)
    rows = rows.sort_values("name_hash", kind="stable")
    turn = rows.groupby(["verdict", "reason", "object_class", *differs]).cumcount()
    ranks = [key[turn > 0].rank(method="first") for key in (turn, -rows.doubt)]
    priority = pd.concat(ranks, axis=1).min(axis=1).reindex(rows.index, fill_value=0)
    return rows.assign(priority=priority).sort_values("priority", kind="stable")


def _cards(
    keys: pd.DataFrame,
    matchings: Sequence[Matching],
    differences: dict[tuple[int, int], pd.DataFrame],
) -> Iterator[list[Json]]:
    """Yield each label's cards. A supervised experiment lacks the labels that have no boxes."""
    rivals = defaultdict(list)
    for (a, b), labels in differences.items():
        for key in labels.itertuples(index=False):
            rivals[a, *key].append(b)
            rivals[b, *key].append(a)
    held = [among(keys, each.records.labels, LABEL_KEY) for each in matchings]
    accounts = [accounts_of(keys.merge(each.records.labels), each.records) for each in matchings]
    for place, key in enumerate(keys.itertuples(index=False)):
        yield [
            _card(next(own)) | {"matching": position, "differs": rivals[position, *key]}
            for position, own in enumerate(accounts)
            if held[position][place]
        ]


def _card(account: Account) -> Json:
    prompts = [
        {
            "role": prompt.role,
            "text": prompt.text,
            "source": data_url(attention_layer(prompt.attention), ATTENTION_SIDE),
        }
        for prompt in account.prompts
    ]
    fields = {name: value for name, value in vars(account).items() if name != "drawn_boxes"}
    return fields | {
        "candidates": [_filled(vars(candidate)) for candidate in account.candidates],
        "marks": [_filled(asdict(box)) for box in account.drawn_boxes],
        "prompts": prompts,
    }


def _filled(values: Json) -> Json:
    """A crowded label has hundreds of candidates, so what is empty is left out."""
    return {name: value for name, value in values.items() if value not in (None, [])}


def _questions(matches: pd.DataFrame, records: LabelRecords) -> Iterator[Json]:
    """Yield questions that say nothing of a match's score or truth, which would sway the answer."""
    pictures = on_disk(on_frames(records.pictures, matches))[[*FRAME_KEY, "path"]]
    for row in matches.merge(pictures, how="left", on=FRAME_KEY).to_dict("records"):
        ends = {"subject": SUBJECT_BOX, "object": OBJECT_BOX}
        yield {name: row[name] for name in (*FRAME_KEY, "subject_class", "object_class")} | {
            "predicates": list(row["predicates"]),
            "marks": [
                {"style": role, "xyxy": [round(row[corner], 1) for corner in box]}
                for role, box in ends.items()
                if row[f"{role}_class"] != NO_OBJECT
            ],
            "picture": Path(row["path"]) if pd.notna(row["path"]) else None,
        }
