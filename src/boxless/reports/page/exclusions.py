"""All that was left out, named under its cause."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

MOST_CAUSES = 200
MOST_NAMES = 10_000  # in the whole page


@dataclass(frozen=True)
class Cause:
    stage: str
    reason: str
    experiment: str  # whose cards show the labels, if it is a stage of training
    total: int
    items: list[dict[str, object]]  # `video`, its `frames`, and any `label` and `origin`
    unnamed: int  # of the total, for lack of room


def by_cause(dropped: Mapping[str, pd.DataFrame]) -> list[Cause]:
    """Group each stage's EXCLUSIONS by cause, commonest first. Rare ones are named in full."""
    rows = pd.concat(dropped, names=["stage", None]).reset_index("stage")
    rows = rows.reindex(
        columns=["stage", "reason", "video", "frame", "label", "origin", "experiment"]
    )
    groups = sorted(rows.groupby(["stage", "reason"], sort=False), key=lambda each: -len(each[1]))
    causes: list[Cause] = []
    room = MOST_NAMES
    for later, ((stage, reason), own) in reversed(list(enumerate(groups[:MOST_CAUSES]))):
        named = own.head(room // (later + 1))
        room -= len(named)
        names = str(stage), str(reason), own.experiment.astype(object).fillna("").iloc[0]
        causes.insert(0, Cause(*names, len(own), _items(named), len(own) - len(named)))
    return causes


def _items(rows: pd.DataFrame) -> list[dict[str, object]]:
    frames: dict[tuple[str, str, int], list[int]] = {}
    filled = rows.fillna({"frame": 0, "origin": 0, "label": ""})
    for video, label, origin, frame in filled[["video", "label", "origin", "frame"]].to_numpy():
        frames.setdefault((video, label, int(origin)), []).extend([int(frame)] if frame else [])
    return [
        {"video": video, "label": label, "origin": origin, "frames": own}
        for (video, label, origin), own in frames.items()
    ]
