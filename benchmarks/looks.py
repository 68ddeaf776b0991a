"""The detector `open` as it is by default, beside new looks at every frame, on real clips.

It takes the frames and labels of a dataset on which `exclusions.csv` has been made.
"""

import argparse
import tempfile
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
import pandas as pd
import torch

from benchmarks.harness import timed
from boxless.config.configuration import Config
from boxless.core.boxes import Floats, Region, iou, object_boxes, square_round
from boxless.detection.cache import read_pairs
from boxless.detection.detector import ProposalSettings
from boxless.detection.detectors.open import reuse
from boxless.detection.detectors.open.looks import Looker, Rgb
from boxless.detection.kept_proposals import write_shard
from boxless.grounding.evidence import labelled_frames
from boxless.storage.kept import Store
from boxless.tables import LABEL_KEY, PICTURES, WEAK_LABELS, on_frames
from boxless.vocabulary import Vocabulary

NUDGE = 2


class Measured(NamedTuple):
    seconds: float
    passes: int
    best: pd.DataFrame  # each label's best candidate


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.looks", description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--every", type=int, default=1, help="take every Nth video")
    parser.add_argument("--last-frame", type=int, default=300, help="of each video")
    options = parser.parse_args()
    config, folder = Config.load(), Path("results", options.dataset)
    pictures = PICTURES.read(folder.glob("frames/*-of-*/pictures.parquet"))
    videos = sorted(set(pictures.video))[:: options.every]
    pictures = pictures[pictures.video.isin(videos) & (pictures.frame <= options.last_frame)]
    labels = on_frames(WEAK_LABELS.read(folder / "annotations/weak_labels.parquet"), pictures)
    vocabulary = Vocabulary.read(folder / "annotations/vocabulary.json")
    usual = config.proposals(options.dataset, "open")

    def measure(**changes: object) -> Measured:
        detector = usual.detector.model_copy(update=changes)
        settings = ProposalSettings(detector=detector, synonyms=usual.synonyms)
        with tempfile.TemporaryDirectory() as scratch:
            shard = Path(scratch, "shard")
            seconds, passes = detect(pictures, vocabulary, settings, shard)
            pairs = read_pairs([shard])
            frames = labelled_frames(labels, pairs, pictures, vocabulary, proposals=[shard])
            evidence = config.matcher("surest").evidence(frames)
        best = evidence.loc[evidence.groupby(LABEL_KEY).score.idxmax()].set_index(LABEL_KEY)
        return Measured(seconds, passes, best)

    ours = measure()
    print(f"{len(pictures)} frames of {len(videos)} videos")
    print(f"By default: {ours.passes} passes in {ours.seconds:.0f} s of CPU")
    with mock.patch.multiple(reuse, LARGEST_CROP=1, DOUBTFUL_SUBJECT=0):
        two_looks = measure(reuse_looks=False, second_looks=1)
        with mock.patch.object(reuse, "square_round", nudged_square):
            nudged = measure(reuse_looks=False, second_looks=1)
    tau_r = config.values.ram.tau_r
    compare("Two looks at every frame", two_looks, ours, tau_r)
    compare("reuse_looks: false", measure(reuse_looks=False), ours, tau_r)
    print(f"The control: two looks, beside the same with each square moved by {NUDGE} pixels")
    print_agreement(two_looks, nudged, tau_r)


def nudged_square(box_xyxy: Floats, rgb: Rgb) -> Region:
    """Move the square across, or else up or down, as the picture allows."""
    square, (height, width) = np.array(square_round(box_xyxy, rgb)), rgb.shape[:2]
    moved = square + NUDGE * np.tile([(1, 0), (-1, 0), (0, 1), (0, -1), (0, 0)], 2)
    fits = ((moved >= 0) & (moved <= [width, height] * 2)).all(1)
    return tuple(moved[fits][0].tolist())


def compare(name: str, baseline: Measured, ours: Measured, tau_r: float) -> None:
    print(f"{name}: {baseline.passes} passes in {baseline.seconds:.0f} s of CPU")
    print(f"  The default is {baseline.seconds / ours.seconds:.2f} times as fast.")
    print_agreement(baseline, ours, tau_r)


def print_agreement(baseline: Measured, other: Measured, tau_r: float) -> None:
    expected, found = baseline.best, other.best.reindex(baseline.best.index)
    is_same = iou(object_boxes(expected), object_boxes(found), inclusive=False) >= 0.5
    is_kept = (expected.reliability >= tau_r).to_numpy()
    print(f"  It has the same best box for {is_same.mean():.1%} of {len(expected)} labels,")
    print(f"  and for {is_same[is_kept].mean():.1%} of the {is_kept.sum()} that reach tau_r.")


def detect(
    pictures: pd.DataFrame, vocabulary: Vocabulary, settings: ProposalSettings, shard: Path
) -> tuple[float, int]:
    """Write the shard, and return its seconds, the model's loading included, and its passes."""
    store, device = Store(shard.with_name("kept"), shard.name), torch.device("cpu")
    with mock.patch.object(Looker, "__call__", autospec=True, side_effect=Looker.__call__) as look:
        seconds, _ = timed(
            lambda: write_shard(pictures, vocabulary, settings, lambda: device, shard, store)
        )
    return seconds, look.call_count


if __name__ == "__main__":
    main()
