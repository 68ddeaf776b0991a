"""Finding a frame's labels among the results, and their accounts for a terminal."""

from textwrap import fill

import pandas as pd

from boxless.core.errors import BoxlessError, suggestion
from boxless.data.media.names import video_finder
from boxless.scene_graphs.audit.accounts import Account
from boxless.scene_graphs.audit.records import LabelRecords
from boxless.tables import LABEL_KEY
from boxless.vocabulary import NO_OBJECT


def labelled_frame(decisions: pd.DataFrame, video: str, frame: int | None) -> pd.DataFrame:
    """Select the rows of one frame. A video with a single labelled frame needs no `frame`."""
    name = _video_named(video, list(decisions.video.unique()))
    rows = decisions[decisions.video == name]
    frames = sorted(rows.frame.unique())
    if frame in frames or (frame is None and len(frames) == 1):
        return rows[rows.frame == (frame or frames[0])]
    fault = "Name a frame." if frame is None else f"Frame {frame} has no labels."
    raise BoxlessError(f"{fault} Those of {name} are on: {', '.join(map(str, frames))}.")


def _video_named(typed: str, videos: list[str]) -> str:
    fitting = video_finder(videos)(typed)
    if len(fitting) > 1:
        raise BoxlessError(f"'{typed}' could be {' or '.join(fitting[:5])}.")
    if not fitting:
        hint = suggestion(typed, videos)
        hint = hint if len(hint) < 300 else f"Their names are like {videos[0]}."
        raise BoxlessError(f"No training video with labels is called '{typed}'. {hint}")
    return fitting[0]


def follows_from_evidence(records: LabelRecords, *, abstains: bool) -> bool:
    """Say whether these thresholds, corrections and evidence give the stored decisions."""
    again = records.decided(records.applied.evidence, abstains=abstains)
    outcome = [*LABEL_KEY, "reason", "matches"]
    same_pairs = list(map(list, again.pairs.labels)) == list(map(list, records.partition.labels))
    return same_pairs and again.labels[outcome].equals(records.decisions[outcome])


def account_in_words(account: Account) -> str:
    facts = [
        *(("prompt", f'"{prompt.text}" ({prompt.role})') for prompt in account.prompts),
        (account.reason.replace("_", " "), account.decision),
        *(("correction", words) for words in account.corrections),
        (account.verdict, account.judgement),
    ]
    lines = [f"{account.video}, frame {account.frame}, label {account.label}: {account.triplet}"]
    lines += [
        fill(f"{name}: {text}", 100, initial_indent="  ", subsequent_indent="    ")
        for name, text in facts
    ]
    if account.candidates:
        table = pd.DataFrame(account.candidates)
        table = table.rename(columns={"subject_score": "subject score", "iou": "IoU"})
        if account.object_class == NO_OBJECT:
            table = table.drop(columns="object")
        table["true"] = table["true"].map({True: "yes", False: "no"})
        table = table.drop(columns=["taken", "rows"]).dropna(axis="columns", how="all")
        lines += [f"  {line}" for line in table.to_string(index=False).splitlines()]
    return "\n".join(lines)
