"""The published networks' weights and clips (tests/golden/relation-model), in our terms."""

import re
from functools import cache

import numpy as np
import pandas as pd
import torch
from places import TESTS
from safetensors.torch import load_file

from boxless.config.configuration import Config
from boxless.core.boxes import OBJECT_BOX, SUBJECT_BOX
from boxless.data.formats.action_genome import VOCABULARY
from boxless.detection.cache import PairFeatures
from boxless.scene_graphs.models.batch import PairSource
from boxless.scene_graphs.settings import Blueprint

FOLDER = TESTS / "golden/relation-model"
WIDTHS = {"class_width": 4, "feature_width": 8, "mask_channels": 6}
WIDTHS |= {"affinity_width": 10, "feedforward_width": 20}
RENAMED = {
    "subj_fc": "encoder.subject",
    "obj_fc": "encoder.object",
    "union_func1": "encoder.union",
    "conv": "encoder.masks",
    "vr_fc": "encoder.region",
    "obj_embed": "encoder.subject_classes",
    "obj_embed2": "encoder.object_classes",
    "pair_mlp": "first_affinity",
    "r_compress": "affinity_head",
    "v_proj": "value",
    "out_proj": "output",
    "linear1": "feedforward.0",
    "linear2": "feedforward.3",
    "norm1": "attention_norm",
    "norm3": "attention_norm",
    "norm2": "feedforward_norm",
    "norm4": "feedforward_norm",
    "pair_emb_update_mlp": "affinity_update",
}


@cache
def stored(file, prefix):
    tensors = load_file(FOLDER / f"{file}.safetensors")
    return {k.removeprefix(f"{prefix}."): v for k, v in tensors.items() if k.startswith(prefix)}


def network(name):
    """`name` is a relation model and teacher, student or ungated."""
    relation_model, role = name.split("_")
    variant = "ram_pals" if role == "ungated" else "full"
    experiment = Config.load(overrides={"model": WIDTHS}).experiment(
        "ag", f"{relation_model}_{variant}"
    )
    blueprint = Blueprint(
        recipe=experiment.recipe(0),
        feature_width=7,
        union_channels=5,
        single_frames=role == "teacher",
    )
    model = blueprint.network(VOCABULARY).eval()
    theirs = stored("weights", name.replace("ungated", "student"))
    model.load_state_dict(_in_our_layout(theirs, all_spatial=model.temporal is None))
    return model


def _in_our_layout(theirs, *, all_spatial):
    def layer(match):
        if match[1] == "local":
            return "spatial.0."
        return f"spatial.{int(match[2]) + 1}." if all_spatial else f"temporal.layers.{match[2]}."

    ours = {}
    for key, tensor in theirs.items():
        key = re.sub(r"^(?:glocal_transformer\.)?(local|global)_\w+\.layers\.(\d)\.", layer, key)
        ours[".".join(RENAMED.get(part, part) for part in key.split("."))] = tensor

    joined = {"q_proj": ("query_key", ["q_proj", "k_proj"])}
    joined["a_rel_compress"] = "predicate_head", [f"{group}_rel_compress" for group in "asc"]
    for first, (name, parts) in joined.items():
        for key in [key for key in ours if first in key]:
            tensors = [ours.pop(key.replace(first, part)) for part in parts]
            ours[key.replace(first, name)] = torch.cat(tensors)

    positions = ours.pop("glocal_transformer.position_embedding.weight", None)
    if positions is not None and not all_spatial:
        ours["temporal.positions"] = positions
    ours["encoder.union.weight"] = ours["encoder.union.weight"].flatten(1)
    region = ours["encoder.region.weight"].unflatten(1, (-1, 7, 7))
    ours["encoder.region.weight"] = region.movedim(1, -1).flatten(1)
    for table in ("subject", "object"):  # we have no background class
        ours[f"encoder.{table}_classes.weight"] = ours[f"encoder.{table}_classes.weight"][1:]
    return ours


def pairs_of(name):
    """A clip's pairs, with frames counted from 1."""
    clip = {key: tensor.numpy() for key, tensor in stored("clips", name).items()}
    subjects, objects = clip["pairs"].T
    classes = np.array(VOCABULARY.classes)[clip["classes"] - 1]
    pairs = pd.DataFrame(
        clip["boxes"][clip["pairs"]].reshape(-1, 8), columns=SUBJECT_BOX + OBJECT_BOX
    )
    return pairs.assign(
        video=name,
        frame=clip["frames"] + 1,
        position=clip["frames"],
        subject=subjects,
        object=objects,
        subject_class=classes[subjects],
        object_class=classes[objects],
        **dict.fromkeys(["subject_confidence", "object_confidence"], 1.0),
        **dict.fromkeys(["width", "height"], 1000),
    )


def batch_of(name):
    clip = stored("clips", name)
    features = PairFeatures(
        *clip["features"][clip["pairs"].T].numpy(), clip["union_features"].numpy()
    )
    source = PairSource(pairs_of(name), lambda rows: features, VOCABULARY)
    return source.batch([np.arange(len(clip["pairs"]))], torch.device("cpu"))
