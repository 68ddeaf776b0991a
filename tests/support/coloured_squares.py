"""Pictures of coloured squares, and the method patches trained on their labels."""

import numpy as np
import pandas as pd
import torch
from transformers import BertTokenizer, SiglipConfig, SiglipImageProcessor, SiglipModel

from boxless.config.configuration import Config
from boxless.localization.method import Method
from boxless.localization.patches.features import PatchFeatures
from boxless.localization.patches.training import PatchTrainer

COLOURS = {"door": (40, 170, 200), "jar": (200, 40, 160)}
FEATURES = Config.load().localizer("demo").patches.model_copy(update={"side": 64})
METHOD = Config.load().component(Method, "patches")
CPU = torch.device("cpu")


def painted(*things):
    """160 × 128 pixels, with each thing's name and box."""
    rgb = np.full((128, 160, 3), 235, np.uint8)
    for name, (x1, y1, x2, y2) in things:
        rgb[y1:y2, x1:x2] = COLOURS[name]
    return rgb


def training_things(count=12):
    rng = np.random.default_rng(0)
    corners, sides = rng.integers(4, 64, (count, 2)), rng.integers(25, 60, (count, 2))
    boxes = np.hstack([corners, corners + sides]).tolist()
    return {f"p{at:02}": ([*COLOURS][at % 2], box) for at, box in enumerate(boxes)}


def trainer_on(things, features=FEATURES, device=CPU, **settings):
    described = PatchFeatures(features, device)([painted(thing) for thing in things.values()])
    stored = {
        n: dict(zip(things, (own[n] for own in described), strict=True)) for n in features.arrays
    }
    rows = [(image, name, False) for image, (name, _) in things.items()]
    labels = pd.DataFrame(rows, columns=["image", "class_name", "difficult"])
    method = METHOD.model_copy(update=settings)
    return PatchTrainer([*COLOURS], labels, stored, features, method, 0, device)


def save_tiny_siglip(folder, known=COLOURS, length=8):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
    sizes["num_attention_heads"] = 2
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *known]
    text = {"vocab_size": len(words), "max_position_embeddings": length, "projection_size": 16}
    text |= {"bos_token_id": 2, "eos_token_id": 3}
    vision = {"image_size": 32, "patch_size": 8}
    SiglipModel(
        SiglipConfig(text_config=sizes | text, vision_config=sizes | vision)
    ).save_pretrained(folder)
    BertTokenizer(vocab={word: at for at, word in enumerate(words)}).save_pretrained(folder)
    SiglipImageProcessor(size={"height": 32, "width": 32}).save_pretrained(folder)
    return str(folder)
