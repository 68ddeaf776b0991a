from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch

from boxless.config.configuration import Config
from boxless.data.fitting import MASK_SIDE
from boxless.data.media.pictures import write_picture
from boxless.detection.backbones import load_backbone
from boxless.localization.describing import in_batches, write_descriptions
from boxless.localization.learning.deep_mil import DetectorTrainer
from boxless.localization.settings import SegmenterSettings
from boxless.localization.source.segmenter import train_segmenter
from boxless.storage.image_arrays import ImageArrays
from boxless.storage.kept import SHARD, Store, entries
from boxless.training import checkpoints
from boxless.training.loop import Stepper

NAMES = ["a", "b", "c", "d"]
IMAGES = pd.DataFrame({"image": NAMES, "split": "train", "width": 32, "height": 32})


def test_only_pictures_that_are_missing_or_damaged_are_described_again(tmp_path):
    images, seen = IMAGES.assign(path=[str(tmp_path / f"{name}.png") for name in NAMES]), []
    for shade, name in enumerate(NAMES):
        write_picture(np.full((32, 32, 3), shade, np.uint8), tmp_path / f"{name}.png")

    def shades_of(rgbs):
        seen.extend(rgb[0, 0, 0] for rgb in rgbs)
        return [{"shade": rgb[0, 0, :1]} for rgb in rgbs]

    rest = partial(in_batches, shades_of), tmp_path / "shard", Store(tmp_path / "kept", "shard")
    write_descriptions(images[:3], *rest)
    file = entries(tmp_path / "kept")[1].folder / SHARD / "shade.f16"
    file.write_bytes(file.read_bytes()[:-1])
    write_descriptions(images, *rest)
    found = ImageArrays(tmp_path / "shard", "shade")
    assert [found[name].item() for name in NAMES] == [0, 1, 2, 3]
    assert seen == [0, 1, 2, 1, 3]


def test_a_stopped_fast_rcnn_reaches_the_weights_of_an_unbroken_one(tmp_path, monkeypatch):
    localizer, rng = Config.load().localizer("demo"), np.random.default_rng(0)
    backbone = load_backbone(localizer.backbone.model, localizer.backbone.tuned_layers)
    pictures = {name: rng.integers(0, 255, (32, 32, 3), np.uint8) for name in NAMES}
    arrays = {n: backbone.describe(rgb, localizer.backbone.side) for n, rgb in pictures.items()}
    trainer = DetectorTrainer(
        classes=["cat"],
        images=IMAGES,
        windows=dict.fromkeys(NAMES, np.array([[0, 0, 1, 1], [0, 0, 0.5, 0.6]], np.float32)),
        trunks={name: arrays[name]["trunk"] for name in NAMES},
        maps={name: arrays[name]["map"] for name in NAMES},
        backbone=localizer.backbone,
        settings=localizer.fast_rcnn,
        seed=0,
        device=torch.device("cpu"),
    )
    boxes = pd.DataFrame(
        {"image": NAMES[:3], "class_name": "cat", "x1": 0, "y1": 0, "x2": 16, "y2": 16}
    )
    unbroken, save = trainer.train(boxes).state_dict(), checkpoints.Checkpoints.save

    def save_and_stop(self, history):
        save(self, history)
        if len(history) == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(checkpoints, "SECONDS_BETWEEN", 0)
    monkeypatch.setattr(checkpoints.Checkpoints, "save", save_and_stop)
    with pytest.raises(KeyboardInterrupt):
        trainer.train(boxes, tmp_path)
    torch.testing.assert_close(
        trainer.train(boxes, tmp_path).state_dict(), unbroken, rtol=0, atol=0
    )


@pytest.mark.parametrize("finished", [3, 4], ids=["between epochs", "within an epoch"])
def test_a_killed_segmenter_reaches_the_weights_of_an_unbroken_one(finished, tmp_path, monkeypatch):
    rng, names = np.random.default_rng(0), [str(number) for number in range(20)]  # 3 steps an epoch
    maps = {name: rng.normal(size=(4, 4, 5)) for name in names}
    masks = {name: rng.integers(-1, 3, (MASK_SIDE, MASK_SIDE)) for name in names}
    settings = SegmenterSettings(width=8, epochs=3, learning_rate=0.05)

    def weights(progress=None):
        cpu = torch.device("cpu")
        return train_segmenter(names, maps, masks, 3, settings, 0, cpu, progress).state_dict()

    unbroken, steps, take_step = weights(), [], Stepper.__call__

    def step_or_die(*arguments):
        steps.append(arguments)
        if len(steps) == finished + 1:
            raise KeyboardInterrupt
        return take_step(*arguments)

    monkeypatch.setattr(checkpoints, "SECONDS_BETWEEN", 0)
    monkeypatch.setattr(Stepper, "__call__", step_or_die)
    with pytest.raises(KeyboardInterrupt):
        weights(tmp_path)
    torch.testing.assert_close(weights(tmp_path), unbroken, rtol=0, atol=0)
    assert len(steps) == 9 + 1  # only the step in hand was lost
