"""The demo's formats: others, on folders that the workflow renders."""

from boxless.data.formats.action_genome import ActionGenome
from boxless.data.formats.coco_panoptic import CocoPanoptic
from boxless.data.formats.voc import Voc


class Demo(ActionGenome, name="demo"):
    rendered_to, stills = "source", "demo_stills"


class DemoStills(Voc, name="demo_stills"):
    rendered_to = "localization/scenes"


class DemoMasks(CocoPanoptic, name="demo_masks"):
    rendered_to = "localization/scenes"
