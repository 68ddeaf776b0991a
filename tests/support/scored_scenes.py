"""Small truths, predictions and results for the tests of metrics and reports."""

import numpy as np
import pandas as pd

from boxless.core.boxes import OBJECT_BOX, SUBJECT_BOX
from boxless.metrics.recall import HEADLINES, over_seeds
from boxless.metrics.resampling import resampled_ratio
from boxless.reports.summary import ExperimentResult
from boxless.tables import PREDICTIONS, RESAMPLES, TRUTH
from boxless.vocabulary import PredicateGroup, Vocabulary

LEFT, RIGHT = (0, 0, 50, 100), (200, 0, 250, 100)
CUP, ELSEWHERE = (60, 40, 80, 60), (300, 40, 320, 60)
ACTIONS = (PredicateGroup(name="action", predicates=("hold", "watch", "kick")),)


def vocabulary(max_subjects=1, groups=ACTIONS, classes=("person", "cup", "ball")):
    return Vocabulary(
        classes=classes,
        subject_classes=classes[:1],
        object_classes=classes[1:],
        max_subjects=max_subjects,
        groups=groups,
        phrases={},
        prompt_groups=(),
    )


def pair(box=CUP, subject_box=LEFT, **changes):
    """A row that suits TRUTH, PAIRS, PARTITION and PREDICTIONS alike."""
    return {
        "video": "v",
        "frame": 1,
        "subject": 0,
        "subject_class": "person",
        "object_class": "cup",
        "subject_confidence": 1.0,
        "object_confidence": 1.0,
        "predicates": ["hold"],
        "probabilities": [0.8, 0.2, 0.1],
        "partition": "P+",
        **dict(zip(SUBJECT_BOX, subject_box, strict=True)),
        **dict(zip(OBJECT_BOX, box, strict=True)),
        **changes,
    }


def table(kind, *rows):
    return kind.from_rows({"label": n, "object": n + 1, **row} for n, row in enumerate(rows))


def random_scenes(seed, frames=12):
    """Predictions and truth with several subjects, duplicates and many tied scores."""
    random = np.random.default_rng(seed)

    def anywhere(frame, **changes):
        box, subject_box = [CUP, ELSEWHERE][random.integers(2)], [LEFT, RIGHT][random.integers(2)]
        name = ["cup", "ball"][random.integers(2)]
        return (
            pair(box, subject_box, video=f"v{frame % 3}", frame=frame, object_class=name) | changes
        )

    truth = [
        anywhere(frame, predicates=random.permutation(ACTIONS[0].predicates)[:2].tolist())
        for frame in range(frames)
        for _ in range(3)
    ]
    predictions = [
        anywhere(
            frame,
            probabilities=random.choice([0.25, 0.5, 1], 3).tolist(),
            affinity=random.choice([0.5, 1]),
        )
        for frame in range(frames)
        for _ in range(random.choice([0, 3, 14, 45]))
    ]
    return table(PREDICTIONS, *predictions), table(TRUTH, *truth)


def quality(matcher, matches=100, true_positives=40, truths=80):
    figures = {"precision": true_positives / matches, "recall": 0.3, "f1": 0.35}
    return {
        "matcher": matcher,
        "matches": matches,
        "true_positives": true_positives,
        "recall_published": true_positives / truths,
        **figures,
    }


def resamples(*seeds, figure="with_r10", affinity=False):
    """Each seed has its figure on each video, and the videos are of one length."""
    rows = []
    for figures in map(np.array, seeds):
        own = pd.DataFrame({"video": range(len(figures)), "hits": figures / 100})
        resampled = resampled_ratio(own.assign(kind=0, count=1), own.video)
        rows.append({"figure": figure, "affinity": affinity} | resampled)
    return RESAMPLES.from_rows(rows)


def resamples_of(recall):
    """Of one seed that has the figures of this recall.csv on every one of many videos."""
    return RESAMPLES.from_rows(
        {"figure": HEADLINES[row.constraint, row.k], "affinity": row.affinity, "value": row.recall}
        | {"resampled": [row.recall] * 2, "videos": 50, "effective_videos": 50}
        for row in recall.itertuples()
        if (row.constraint, row.k) in HEADLINES
    )


def result(name, recalls=(30.0,), detector="vinvl"):
    """A seed for each of `recalls`. Recall is that plus k/10, and 5 more with affinity."""
    relation_model, variant = name.removeprefix("trkt_").split("_", 1)
    affinities = [False, True] if "pals" in variant or variant == "full" else [False]
    matcher = "groundingdino" if "ram" in variant or variant == "full" else "class"
    seeds = [
        pd.DataFrame(
            {"constraint": constraint, "affinity": affinity, "k": k}
            | {"recall": recall + k / 10 + 5 * affinity, "mean_recall": 1.0, "frames": 7}
            for constraint in ("with", "no")
            for affinity in affinities
            for k in (10, 20, 50, 100)
        )
        for recall in recalls
    ]
    labels = [quality("class"), *([quality(matcher, 50, 35)] if matcher != "class" else [])]
    return ExperimentResult(
        name,
        over_seeds(seeds, ["recall", "mean_recall"]),
        None if variant == "supervised" else pd.DataFrame(labels),
        relation_model,
        variant,
        detector,
        matcher,
        "1x1",
    )
