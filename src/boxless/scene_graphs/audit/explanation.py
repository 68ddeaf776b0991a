"""Finding a frame's labels among the results, and their accounts for a terminal."""

from pathlib import PurePosixPath
from textwrap import fill

import pandas as pd

from boxless.core.errors import BoxlessError, suggestion
from boxless.scene_graphs.audit.accounts import Account
from boxless.scene_graphs.audit.records import LabelRecords
from boxless.scene_graphs.labels.partition import partition_by_evidence
from boxless.storage.tables import LABEL_KEY, PAIRS, WEAK_LABELS


def labelled_frame(decisions: pd.DataFrame, video: str, frame: int | None) -> pd.DataFrame:
    """The rows of one frame. A video with a single labelled frame needs no `frame`."""
    name = _video_named(video, list(decisions.video.unique()))
    rows = decisions[decisions.video == name]
    frames = sorted(rows.frame.unique())
    if frame in frames or (frame is None and len(frames) == 1):
        return rows[rows.frame == (frame or frames[0])]
    fault = "Name a frame." if frame is None else f"Frame {frame} has no labels."
    raise BoxlessError(f"{fault} Those of {name} are on: {', '.join(map(str, frames))}.")


def _video_named(typed: str, videos: list[str]) -> str:
    """Forgives letter case, and a missing folder or extension, where only one video fits."""
    if typed in videos:
        return typed
    fitting = [video for video in videos if typed.casefold() in _spellings(video)]
    if len(fitting) > 1:
        raise BoxlessError(f"'{typed}' could be {' or '.join(fitting[:5])}.")
    if not fitting:
        hint = suggestion(typed, videos)
        hint = hint if len(hint) < 300 else f"Their names are like {videos[0]}."
        raise BoxlessError(f"No training video with labels is called '{typed}'. {hint}")
    return fitting[0]


def _spellings(video: str) -> set[str]:
    path = PurePosixPath(video.casefold())
    return {str(path), str(path.with_suffix("")), path.name, path.stem}


def follows_from_evidence(records: LabelRecords, *, abstains: bool) -> bool:
    """Whether these thresholds and this evidence are what could have made the stored decisions."""
    pairs, labels = records.partition[PAIRS.columns], records.decisions[WEAK_LABELS.columns]
    again = partition_by_evidence(
        pairs, labels, records.evidence, records.thresholds, abstains=abstains
    )
    outcome = [*LABEL_KEY, "reason", "matches"]
    same_pairs = list(map(list, again.pairs.labels)) == list(map(list, records.partition.labels))
    return same_pairs and again.labels[outcome].equals(records.decisions[outcome])


def account_in_words(account: Account) -> str:
    facts = [
        *(("prompt", f'"{prompt.text}" ({prompt.role})') for prompt in account.prompts),
        (account.reason.replace("_", " "), account.decision),
        (account.verdict, account.judgement),
    ]
    lines = [f"{account.video}, frame {account.frame}, label {account.label}: {account.triplet}"]
    lines += [
        fill(f"{name}: {text}", 100, initial_indent="  ", subsequent_indent="    ")
        for name, text in facts
    ]
    if account.candidates:
        table = pd.DataFrame(account.candidates).rename(columns={"subject_score": "subject score"})
        table["true"] = table["true"].map({True: "yes", False: "no"})
        table = table.drop(columns="taken").dropna(axis="columns", how="all")
        lines += [f"  {line}" for line in table.to_string(index=False).splitlines()]
    return "\n".join(lines)
