import hashlib

import numpy as np
import pandas as pd
import torch

from boxless.config.configuration import Config
from boxless.core.boxes import BOXES, iou
from boxless.data.demo.dataset import FRAMES_PER_VIDEO
from boxless.data.demo.scene import random_scene
from boxless.data.demo.shapes import bounds
from boxless.data.formats.action_genome import VOCABULARY
from boxless.data.formats.demo import DemoHard
from boxless.detection.detector import Picture
from boxless.detection.detectors.pixels import PixelDetector
from boxless.detection.frame_proposals import tabulate
from boxless.detection.proposals import Proposer
from boxless.grounding.candidates import candidates_of
from boxless.grounding.layout import layout_evidence
from boxless.scene_graphs.audit.sweep import quality_beside_class
from boxless.scene_graphs.labels.partition import partition_by_evidence
from boxless.scene_graphs.settings import Thresholds
from boxless.tables import WEAK_LABELS

MIDDLE = FRAMES_PER_VIDEO // 2


def training_scenes(seed, count):
    rngs = (np.random.default_rng([seed, 0, number]) for number in range(count))
    return [random_scene(rng, FRAMES_PER_VIDEO, decoys=True) for rng in rngs]


def label_quality(scenes, thresholds):
    """By tau_r, as the workflow finds it, but without the videos."""
    config = Config.load()
    propose = Proposer(config.proposals("demo", "pixels"), VOCABULARY, torch.device("cpu"))
    pictures = [Picture(str(n), 1, scene.picture(MIDDLE)) for n, scene in enumerate(scenes)]
    _, pairs = tabulate(list(propose(pictures)))
    truth = pd.DataFrame(
        {"video": str(number), "frame": 1, "label": label, "subject_class": "person"}
        | {"object_class": use.class_name}
        | {"predicates": [use.attention, *use.spatial, *use.contacting]}
        | dict(zip(BOXES, [*bounds(pose.body), *bounds(use.drawing)], strict=True))
        for number, pose in enumerate(scene.poses[MIDDLE] for scene in scenes)
        for label, use in enumerate(pose.uses)
    )
    labels, matcher = truth[WEAK_LABELS.columns], config.matcher("layout")
    evidence = layout_evidence(candidates_of(labels, pairs), pairs, VOCABULARY, matcher)
    rows = {}
    for tau_r in thresholds:
        asked = Thresholds(tau_r=tau_r, tau_gs=config.values.ram.tau_gs)
        taken = partition_by_evidence(pairs, labels, evidence, asked, abstains=True).pairs
        rows[tau_r] = quality_beside_class(taken, labels, truth, VOCABULARY, "layout").iloc[-1]
    return pd.DataFrame(rows).T


def test_a_higher_threshold_trades_recall_for_precision():
    scenes = training_scenes(DemoHard.rendering["seed"], DemoHard.rendering["train_videos"])
    quality = label_quality(scenes, [0.3, 0.9])
    default, strict = quality.loc[0.3], quality.loc[0.9]
    assert default.precision > 0.6
    assert default.matches - default.true_positives >= 10  # mistakes to correct
    assert strict.precision > default.precision + 0.15
    assert 0.25 < strict.recall < default.recall - 0.15


def test_the_detector_finds_each_used_object_beside_its_decoy():
    detect = PixelDetector().load(VOCABULARY, torch.device("cpu"))
    for scene in training_scenes(seed=2, count=12):
        found = detect(Picture("video", 1, scene.picture(MIDDLE)))
        for use in scene.poses[MIDDLE].uses:
            boxes = found.boxes_xyxy.numpy()[np.array(found.labels) == use.class_name]
            assert iou(bounds(use.drawing), boxes, inclusive=False).max() > 0.5


def test_the_first_demos_scenes_are_as_they_were():
    scenes = [random_scene(np.random.default_rng([0, 0, n]), FRAMES_PER_VIDEO) for n in range(4)]
    pictures = np.array([scene.picture(MIDDLE) for scene in scenes])
    assert hashlib.sha256(pictures.tobytes()).hexdigest()[:12] == "6aaf41a277ac"


def test_the_detector_warns_of_what_it_cannot_find_only_outside_the_demo(caplog):
    settings, cpu = Config.load().proposals("demo", "pixels"), torch.device("cpu")
    Proposer(settings, VOCABULARY, cpu)
    assert not caplog.text
    Proposer(settings, VOCABULARY.model_copy(update={"classes": (*VOCABULARY.classes, "yak")}), cpu)
    assert "can never propose" in caplog.text
