"""Recall: a Python loop over frames, which lists, sorts and matches each one's triplets."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import Bench, Result, require, timed
from boxless.core.boxes import OBJECT_BOX, SUBJECT_BOX, Floats, iou, object_boxes, subject_boxes
from boxless.data.formats.action_genome import VOCABULARY
from boxless.metrics.ranking import KS, SEMI_THRESHOLD
from boxless.metrics.recall import evaluate
from boxless.tables import FRAME_KEY, PREDICTIONS, TRUTH

FRAMES, PAIRS_A_FRAME = 54_371, 14  # Action Genome's test split
TRUTHS_A_FRAME, FRAMES_A_VIDEO = 3, 31
PROTOCOLS = [("with", False), ("with", True), ("semi", False), ("no", False), ("no", True)]


def measure(bench: Bench) -> Iterator[Result]:
    predictions, truth = seeded_tables(500 if bench.small else FRAMES)
    baseline, expected = timed(lambda: frame_by_frame(predictions, truth))
    seconds, found = timed(lambda: evaluate(predictions, truth, VOCABULARY))
    figures = found.recall.set_index(["constraint", "affinity", "k"])[["recall", "mean_recall"]]
    gap = np.abs(figures.loc[list(expected)].to_numpy() - list(expected.values())).max()
    require(gap < 1e-9, f"recalls differ by {gap}")
    yield Result("recall", baseline, seconds, "cpu", f"all {figures.size} figures are equal")


def frame_by_frame(predictions: pd.DataFrame, truth: pd.DataFrame) -> dict[Any, list[float]]:
    """Recall and mean recall, by constraint, affinity and k."""
    of_frames: dict[Any, list[float]] = defaultdict(list)
    of_predicates: dict[Any, dict[int, list[bool]]] = defaultdict(lambda: defaultdict(list))
    pairs_by_frame = predictions.groupby(FRAME_KEY)
    for frame, true in truth.groupby(FRAME_KEY):
        pairs = pairs_by_frame.get_group(frame)
        probabilities = np.stack(pairs["probabilities"].tolist())
        confidence = pairs["subject_confidence"].to_numpy(float) * pairs["object_confidence"]
        weights = {False: confidence.to_numpy(), True: (confidence * pairs["affinity"]).to_numpy()}
        wanted = true_triplets(pairs, true)
        for constraint, affinity in PROTOCOLS:
            scores = probabilities * weights[affinity][:, None]
            ranked = sorted(candidates(probabilities, constraint), key=lambda cell: -scores[cell])
            for k in KS:
                best = set(ranked[:k])
                hits = [any((row, name) in best for row in rows) for name, rows in wanted]
                of_frames[constraint, affinity, k].append(sum(hits) / len(hits))
                for (name, _), hit in zip(wanted, hits, strict=True):
                    of_predicates[constraint, affinity, k][name].append(hit)
    return {
        key: [
            100 * np.mean(recalls),
            100 * sum(map(np.mean, of_predicates[key].values())) / len(VOCABULARY.predicates),
        ]
        for key, recalls in of_frames.items()
    }


def true_triplets(pairs: pd.DataFrame, true: pd.DataFrame) -> list[tuple[int, list[int]]]:
    """Each one's predicate, with the rows of `pairs` that lie on its subject and object."""
    same = np.ones((len(true), len(pairs)), bool)
    for column, boxes in (("subject_class", subject_boxes), ("object_class", object_boxes)):
        same &= true[column].to_numpy()[:, None] == pairs[column].to_numpy()
        same &= iou(boxes(true)[:, None], boxes(pairs)[None], inclusive=True) >= 0.5
    return [
        (VOCABULARY.predicates.index(name), np.flatnonzero(matches).tolist())
        for names, matches in zip(true["predicates"], same, strict=True)
        for name in names
    ]


def candidates(probabilities: Floats, constraint: str) -> list[tuple[int, int]]:
    """The (pair, predicate) cells that may compete."""
    if constraint == "no":
        return list(np.ndindex(probabilities.shape))
    cells, groups = [], VOCABULARY.group_columns
    for row, of_pair in enumerate(probabilities):
        for group, columns in groups:
            if constraint == "with" or group.exclusive:
                chosen = [of_pair[columns].argmax()]
            else:
                chosen = np.flatnonzero(of_pair[columns] > SEMI_THRESHOLD)
            cells += [(row, columns.start + int(column)) for column in chosen]
    return cells


def seeded_tables(frames: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """PREDICTIONS and TRUTH. A true pair is a predicted one, moved by enough to miss at times."""
    random, count = np.random.default_rng(0), frames * PAIRS_A_FRAME
    frame, position = np.divmod(np.arange(count), PAIRS_A_FRAME)
    pairs = pd.DataFrame(
        {
            "video": [f"{number:05d}.mp4" for number in frame // FRAMES_A_VIDEO],
            "frame": frame % FRAMES_A_VIDEO + 1,
            "subject": 0,
            "object": position + 1,
            "subject_class": "person",
            "object_class": random.choice(VOCABULARY.object_classes, count),
            "probabilities": list(random.random((count, len(VOCABULARY.predicates)), np.float32)),
        }
    )
    pairs[["subject_confidence", "object_confidence", "affinity"]] = random.random((count, 3))
    for box in (SUBJECT_BOX, OBJECT_BOX):
        pairs[list(box)] = np.tile(random.uniform(0, 200, (count, 2)), 2) + np.repeat([0, 80], 2)

    true = pairs[position < TRUTHS_A_FRAME].assign(label=lambda rows: rows["object"])
    true[list(OBJECT_BOX)] += random.normal(0, 12, (len(true), 4))
    one_a_group = [random.choice(group.predicates, len(true)) for group in VOCABULARY.groups]
    true["predicates"] = np.stack(one_a_group, axis=1).tolist()
    predictions = pairs.reindex(columns=PREDICTIONS.columns, fill_value=0)
    return PREDICTIONS.concat([predictions]), TRUTH.concat([true])
