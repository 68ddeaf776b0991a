"""The demo's formats are other formats, on folders that the workflow renders."""

from collections.abc import Mapping
from typing import ClassVar

from boxless.data.formats.action_genome import ActionGenome
from boxless.data.formats.coco_panoptic import CocoPanoptic
from boxless.data.formats.voc import Voc


class Demo(ActionGenome, name="demo"):
    rendered_to, stills = "source", "demo_stills"
    rendering: ClassVar[Mapping[str, int]] = {"train_videos": 60, "test_videos": 20, "seed": 0}


class DemoHard(Demo, name="demo_hard"):
    rendering: ClassVar[Mapping[str, int]] = {
        "train_videos": 40,
        "test_videos": 8,
        "seed": 1,
        "decoys": True,
    }


class DemoStills(Voc, name="demo_stills"):
    rendered_to = "localization/scenes"


class DemoMasks(CocoPanoptic, name="demo_masks"):
    rendered_to = "localization/scenes"
