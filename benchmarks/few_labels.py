"""python -m benchmarks.few_labels results/DATASET/sttran_plus: what a few labelled videos add.

It matches, trains and corrects the words as the workflow does, on random subsets of the training
videos, and scores the test split. Run it in the working directory of a run that made that model.
"""

import argparse
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from boxless.config.configuration import Config
from boxless.data.media.cuts import shots_of
from boxless.detection.cache import ProposalCache
from boxless.grounding.evidence import labelled_frames
from boxless.metrics.recall import evaluate
from boxless.reports.summary import headline
from boxless.scene_graphs.labels.partition import partition_by_evidence
from boxless.scene_graphs.labels.propagation import labelled_training_pairs, propagate
from boxless.scene_graphs.models.class_embeddings import CLASS_EMBEDDINGS
from boxless.scene_graphs.models.prediction import predict_test_split
from boxless.scene_graphs.training.correcting import Answers, choose_correction
from boxless.scene_graphs.training.stages import Trainer
from boxless.scene_graphs.words.model import WordsModel
from boxless.tables import (
    DETECTIONS,
    EVIDENCE,
    FRAMES,
    PICTURES,
    REJECTIONS,
    TRUTH,
    WEAK_LABELS,
    on_frames,
)

CPU = torch.device("cpu")


class Run:
    """A run holds the cached stages of an experiment that starts from the words."""

    def __init__(self, folder: Path, config: Config) -> None:
        root, self.experiment = folder.parent, config.experiment(folder.parent.name, folder.name)
        self.matcher = config.matcher(self.experiment.matcher)
        self.words = replace(WordsModel.read(folder / "model"), correction=None)
        proposals = root / "proposals" / self.experiment.detector
        self.shards = sorted(proposals.glob("*-of-*"))
        self.views = sorted(proposals.glob(f"views/{self.words.settings.folder}/*-of-*"))
        self.cache = ProposalCache(self.shards)
        self.pictures = PICTURES.read(root.glob("frames/*-of-*/pictures.parquet"))
        self.frames = FRAMES.read(root / "annotations/frames.parquet")
        self.frames["shot"] = shots_of(self.frames, self.pictures)
        self.labels = WEAK_LABELS.read(root / "annotations/weak_labels.parquet")
        self.truth = TRUTH.read(root / "annotations/truth_test.parquet")
        embedded = root / f"embeddings/{self.experiment.model.class_embeddings}.parquet"
        self.embeddings = CLASS_EMBEDDINGS.read(embedded) if embedded.exists() else None

    def recall(self, predictions: pd.DataFrame) -> float:
        table = evaluate(predictions, self.truth, self.words.vocabulary).recall
        return headline(table).loc[("no", 10), "recall"]

    def of_words(self) -> float:
        pairs = on_frames(self.cache.pairs, self.truth)
        return self.recall(self.words.predict_stored(pairs, self.views, self.frames))

    def of_labels(self, count: int, seed: int) -> dict[str, float]:
        """Give the recall of the network alone and of the corrected words, and the shares kept."""
        vocabulary, experiment = self.words.vocabulary, self.experiment
        videos = np.random.default_rng(seed).permutation(self.labels.video.unique())[:count]
        labels, frames = (rows[rows.video.isin(videos)] for rows in (self.labels, self.frames))
        pairs = on_frames(self.cache.pairs, labels)
        shown = labelled_frames(
            labels, pairs, self.pictures, vocabulary, lambda: CPU, {}, self.shards
        )
        evidence = self.matcher.evidence(shown).reindex(columns=EVIDENCE.columns)
        partition = partition_by_evidence(
            pairs, labels, evidence, experiment.ram, abstains=self.matcher.abstains
        ).pairs
        everywhere, unpaired = on_frames(self.cache.pairs, frames), DETECTIONS.from_rows()
        taught = propagate(
            partition, everywhere, unpaired, frames, vocabulary, labels, self.pictures
        ).pairs

        trainer = Trainer(experiment.recipe(seed), self.cache, vocabulary, self.embeddings, CPU)
        teacher = trainer.teacher(labelled_training_pairs(partition)).model
        network = trainer.student(taught, teacher).model
        answers = Answers(frames, labels, REJECTIONS.from_rows())
        say = partial(self.words.predict_stored, shards=self.views, frames=self.frames)
        kept = choose_correction(
            trainer, taught, None if network is teacher else teacher, answers, say
        )
        learned = predict_test_split(network, self.cache, self.frames, CPU)
        corrected = replace(self.words, correction=kept)
        return {
            "network": self.recall(learned),
            "plus": self.recall(corrected.predict_stored(learned, self.views, self.frames)),
            "share": max(kept.shares.values()),
            "affinity_share": kept.affinity_share,
        }


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.few_labels")
    parser.add_argument("folder", type=Path, help="results/DATASET/sttran_plus")
    parser.add_argument("--configfile", type=Path, nargs="*", default=[])
    parser.add_argument("--videos", type=int, nargs="+", default=[10, 30, 100])
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    options = parser.parse_args()
    run, rows = Run(options.folder, Config.load(options.configfile)), []
    print(f"R@10 with no constraint. The words alone have {run.of_words():.1f}.", flush=True)
    for count, seed in product(options.videos, options.seeds):
        rows.append({"videos": count, **run.of_labels(count, seed)})
        print(f"Seed {seed}: {rows[-1]}", flush=True)
    print(pd.DataFrame(rows).groupby("videos").agg(["mean", "std"]).round(2).to_string())


if __name__ == "__main__":
    main()
