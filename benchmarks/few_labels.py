"""python -m benchmarks.few_labels results/DATASET/EXPERIMENT: the recall that a few videos give.

It trains on random subsets of a finished run's matched videos, with training stopped by held-out
labels and with all of `least_steps`. Run it in the working directory of the run.
"""

import argparse
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import torch

from boxless.config.configuration import Config
from boxless.detection.cache import ProposalCache
from boxless.scene_graphs.models.class_embeddings import CLASS_EMBEDDINGS
from boxless.scene_graphs.training import stages
from boxless.tables import FRAMES, PARTITION, TRAINING_PAIRS, TRUTH, on_frames
from boxless.vocabulary import Vocabulary

CPU = torch.device("cpu")


def measure(
    trainer: stages.Trainer, partition: pd.DataFrame, pairs: pd.DataFrame, test: stages.Holdout
) -> dict[str, float]:
    teacher = trainer.teacher(partition)
    student = trainer.student(pairs, teacher.model)
    return {
        "teacher_steps": teacher.losses.step.max(),
        "student_steps": student.losses.step.max(),
        "no_constraint_r10": test.recall(student.model, trainer.cache, CPU)["holdout_no_r10"],
    }


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.few_labels")
    parser.add_argument("folder", type=Path, help="results/DATASET/EXPERIMENT")
    parser.add_argument("--configfile", type=Path, nargs="*", default=[])
    parser.add_argument("--videos", type=int, nargs="+", default=[3, 10, 30])
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    options = parser.parse_args()
    folder, dataset = options.folder, options.folder.parent
    experiment = Config.load(options.configfile).experiment(dataset.name, folder.name)
    cache = ProposalCache(sorted(dataset.glob(f"proposals/{experiment.detector}/*-of-*")))
    vocabulary = Vocabulary.read(dataset / "annotations/vocabulary.json")
    embedded = dataset / f"embeddings/{experiment.model.class_embeddings}.parquet"
    embeddings = CLASS_EMBEDDINGS.read(embedded) if embedded.exists() else None
    partition = PARTITION.read(folder / "partition.parquet")
    pairs = TRAINING_PAIRS.read(folder / "training_pairs.parquet")
    frames = FRAMES.read(dataset / "annotations/frames.parquet")
    truth = on_frames(TRUTH.read(dataset / "annotations/truth_test.parquet"), frames)
    test, matched = stages.Holdout(frames, truth), sorted(set(pairs.video[pairs.positive]))

    rows = []
    for size, seed in product(options.videos, options.seeds):
        videos = np.random.default_rng(seed).choice(matched, size, replace=False)
        subsets = partition[partition.video.isin(videos)], pairs[pairs.video.isin(videos)]
        trainer = stages.Trainer(experiment.recipe(seed), cache, vocabulary, embeddings, CPU)
        figures = {"evidence": measure(trainer, *subsets, test)}
        with patch.object(stages, "steps_by_evidence", lambda _pairs, _fewest, most, *_: most):
            figures["all steps"] = measure(trainer, *subsets, test)
        print(size, "videos, seed", seed, figures, flush=True)
        rows += [{"videos": size, "rule": rule, **own} for rule, own in figures.items()]
    print(pd.DataFrame(rows).groupby(["videos", "rule"]).agg(["mean", "std"]).round(1).to_string())


if __name__ == "__main__":
    main()
