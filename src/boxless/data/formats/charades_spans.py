"""Charades' actions become spans of triplets, which are then read as a user's own would be."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from boxless.core.boxes import BOXES
from boxless.core.progress import tracked
from boxless.data.reading import Reading, known_word, parsing
from boxless.data.sheets.pairs import IDS, WORDS
from boxless.data.sheets.spans import rates_and_counts, span_frames
from boxless.data.sheets.triplet_table import add_triplets, probed
from boxless.vocabulary import NO_OBJECT, Vocabulary, sentence

CLASSES = Path(__file__).with_name("charades_classes.csv")
FRAME_INTERVAL = 1  # second


def read_charades(tables: Mapping[str, Path], folder: Path) -> Reading:
    """`tables` has the file of each split, and `folder` the videos."""
    classes = pd.read_csv(CLASSES, comment="#", index_col="class").assign(subject="person")
    classes = classes.fillna({"object": NO_OBJECT})
    parts = [_read_split(path, split, classes.index.tolist()) for split, path in tables.items()]
    listed, spans = (pd.concat(own, ignore_index=True) for own in zip(*parts, strict=True))
    videos = dict(probed(folder, tracked(listed["video"].tolist(), "annotations", "video")))
    spans = spans.join(classes, on="class")
    rate, count = rates_and_counts(spans, videos)
    spans["first"], spans["last"] = span_frames(spans, rate, count)

    reading = Reading(timed_videos=dict(videos), frame_interval=FRAME_INTERVAL)
    faults = {
        "its span does not end after it starts": spans["end"] <= spans["start"],
        "its span starts after the video's end": spans["start"] >= count / rate,
    }
    spans["reason"] = np.select(list(faults.values()), list(faults), "")
    for row in spans[spans["reason"] != ""].to_dict("records"):
        label = sentence(*(row[name] for name in WORDS))
        reading.exclude(row["reason"], row["video"], label=label)
    spans = spans[spans["reason"] == ""].drop(columns=["class", "reason"])

    # The labels are of one actor, as Action Genome's are.
    vocabulary = Vocabulary.of_triplets(classes[WORDS].to_numpy().tolist())
    reading.vocabulary = vocabulary.model_copy(update={"max_subjects": 1})
    unstated = dict.fromkeys(["time", *BOXES], np.nan) | dict.fromkeys(IDS, -1)
    add_triplets(reading, spans.assign(frame=1, has_moment=False, **unstated), videos)
    for video, split in listed[~listed["video"].isin(spans["video"].unique())].to_numpy():
        reading.add_frame(video, 1, split, False, None, video)
    frames = reading.frames.table
    reading.frames.replace(frames.assign(video_file=f"{folder.name}/" + frames["video"]))
    return reading


def _read_split(path: Path, split: str, classes: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """It gives a row for each video, and a row for each action."""
    with parsing(path, "a table of Charades"):
        table = pd.read_csv(path, usecols=["id", "actions"], dtype=str, keep_default_na=False)
        table["video"] = table["id"] + ".mp4"
        actions = [
            (video, known_word(code, classes), float(start), float(end))
            for video, cell in zip(table["video"], table["actions"], strict=True)
            for code, start, end in (action.split() for action in cell.split(";") if action)
        ]
    types = {"video": "str", "class": "str", "start": "float", "end": "float"}
    spans = pd.DataFrame(actions, columns=list(types)).astype(types)
    return table[["video"]].assign(split=split), spans.assign(split=split)
