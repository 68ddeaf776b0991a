"""Tiny relation models, and a random cache of proposals to feed them."""

from types import SimpleNamespace

import numpy as np
import torch
from scored_scenes import pair, table, vocabulary

from boxless.config.configuration import Config
from boxless.detection.cache import PairFeatures
from boxless.scene_graphs.models.batch import PairSource
from boxless.scene_graphs.settings import Blueprint
from boxless.tables import PAIR_KEY, PAIRS, TRAINING_PAIRS
from boxless.vocabulary import PredicateGroup

CPU = torch.device("cpu")
VOCABULARY = vocabulary(
    groups=(
        PredicateGroup(name="attention", predicates=("watch", "ignore"), exclusive=True),
        PredicateGroup(name="contact", predicates=("hold", "kick", "drop")),
    )
)
NARROW = {"class_width": 4, "feature_width": 8, "mask_channels": 4, "layout_width": 8}
NARROW |= {"affinity_width": 6, "feedforward_width": 16, "temporal_layers": 2}


def recipe(name="sttran_full", seed=0, **training):
    config = Config.load(overrides={"datasets": {"demo": {"model": NARROW, "training": training}}})
    return config.experiment("demo", name).recipe(seed)


def model(name="sttran_full", single_frames=False):
    torch.manual_seed(0)
    blueprint = Blueprint(
        recipe=recipe(name), feature_width=5, union_channels=3, single_frames=single_frames
    )
    return blueprint.network(VOCABULARY).eval()


def cache(clips):
    """`clips` lists each video's number of pairs a frame. Object 1 lies by the subject."""
    random = np.random.default_rng(0)
    rows = [
        pair(
            (*corner, *corner + 20),
            video=f"v{video}",
            frame=frame + 1,
            object=number + 1,
            object_class=["cup", "ball"][number % 2],
            width=400,
            height=400,
        )
        for video, counts in enumerate(clips)
        for frame, count in enumerate(counts)
        for number in range(count)
        for corner in [random.uniform(100, 380, 2) if number else np.array([45, 40])]
    ]
    pairs = table(PAIRS, *rows)
    frames = pairs.groupby(["video", "frame"]).ngroup().to_numpy()
    shapes = [(5,), (5,), (3, 2, 2)]
    subject, objects, union = (
        random.normal(size=(len(pairs), *shape)).astype(np.float16) for shape in shapes
    )
    stored = PairFeatures(subject[frames], objects, union)
    return SimpleNamespace(
        pairs=pairs,
        feature_width=5,
        union_shape=(3, 2, 2),
        stored=stored,
        features=lambda rows: PairFeatures(*(part[rows] for part in stored)),
    )


def batch(proposals, videos=None, device=CPU):
    clips = list(proposals.pairs.groupby("video").indices.values())
    source = PairSource(
        proposals.pairs.eval("position = frame - 1"), proposals.features, VOCABULARY
    )
    return source.batch([clips[video] for video in videos or range(len(clips))], device)


def training_pairs(proposals):
    """Object 1 is watched and held, and frame 2 is the labelled one."""
    pairs = proposals.pairs[PAIR_KEY]
    rows = pairs.assign(
        positive=pairs.object == 1,
        predicates=[["watch", "hold"] if number == 1 else [] for number in pairs.object],
        offset=pairs.frame - 2,
        position=pairs.frame - 1,
        rejected=None,
        trust=np.where(pairs.frame == 2, 1, 0.5),
    )
    return TRAINING_PAIRS.concat([rows])
