import numpy as np
import pandas as pd
import pytest
import torch

from boxless.data.media.pictures import write_picture
from boxless.localization.describing import describe_pictures
from boxless.localization.learning.deep_mil import DetectorTrainer
from boxless.storage.resuming import part_path
from boxless.training import checkpoints
from boxless.vision.backbones import load_backbone
from boxless.workflow.config import Config

NAMES = ["a", "b", "c", "d"]
IMAGES = pd.DataFrame({"image": NAMES, "split": "train", "width": 32, "height": 32})


def test_only_pictures_that_are_missing_or_damaged_are_described_again(tmp_path):
    images, seen = IMAGES.assign(path=[str(tmp_path / f"{name}.png") for name in NAMES]), []
    for shade, name in enumerate(NAMES):
        write_picture(np.full((32, 32, 3), shade, np.uint8), tmp_path / f"{name}.png")

    def shade_of(rgb):
        seen.append(rgb[0, 0, 0])
        return {"shade": rgb[0, 0, :1]}

    progress = tmp_path / "progress"
    describe_pictures(images[:3], shade_of, progress)
    part_path(progress, "b").write_bytes(part_path(progress, "b").read_bytes()[:40])
    found = describe_pictures(images, shade_of, progress)
    assert [arrays["shade"].item() for arrays in found] == [0, 1, 2, 3]
    assert seen == [0, 1, 2, 1, 3]


def test_a_stopped_fast_rcnn_reaches_the_weights_of_an_unbroken_one(tmp_path, monkeypatch):
    localizer, rng = Config.load().localizer("demo"), np.random.default_rng(0)
    backbone = load_backbone(localizer.backbone)
    arrays = {n: backbone.describe(rng.integers(0, 255, (32, 32, 3), np.uint8)) for n in NAMES}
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
