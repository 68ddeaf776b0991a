"""An untrained model on the demo's detector, and pictures in which that detector finds things."""

import numpy as np
import torch

from boxless.config.configuration import Config
from boxless.data.demo.palette import CLASS_COLOURS
from boxless.data.formats.action_genome import VOCABULARY
from boxless.scene_graphs.models.storage import save_model
from boxless.scene_graphs.settings import Blueprint


def save_untrained(folder, experiment="sttran_full", detector="pixels"):
    config = Config.load()
    recipe = config.experiment("demo", experiment).recipe(seed=0)
    torch.manual_seed(0)
    blueprint = Blueprint(recipe=recipe, feature_width=108, union_channels=12, single_frames=False)
    save_model(blueprint.network(VOCABULARY), config.proposals("demo", detector), folder)
    return folder


def scene(step=0, *, person=True):
    """96 × 64 pixels: a person at (8, 8, 28, 56), a book, and a chair that moves with `step`."""
    rgb = np.full((64, 96, 3), 235, np.uint8)
    if person:
        rgb[8:56, 8:28] = CLASS_COLOURS["person"][0]
    rgb[36:56, 40 + 2 * (step % 16) : 60 + 2 * (step % 16)] = CLASS_COLOURS["chair"][0]
    rgb[4:24, 60:80] = CLASS_COLOURS["book"][0]
    return rgb
