"""Each stage against the published implementation's outputs for a small seeded network."""

import csv
import hashlib
import json

import numpy as np
import pytest
import torch
from PIL import Image
from places import SHARED
from safetensors.torch import load_file

from boxless.detection.detector import Picture
from boxless.detection.detectors.vinvl.architecture import Architecture
from boxless.detection.detectors.vinvl.checkpoint import ATTRIBUTE_HEAD, BOX_HEAD
from boxless.detection.detectors.vinvl.detector import LoadedVinvl, resize, resized_size
from boxless.detection.detectors.vinvl.network import STORED_ANCHORS, Network, load_network
from boxless.detection.detectors.vinvl.selection import select_detections

pytestmark = pytest.mark.golden

# Cases are needed at collection, before the `shared` fixture can skip.
GOLDEN = SHARED / "golden/vinvl"
TINY = json.loads((GOLDEN / "tiny.json").read_bytes()) if GOLDEN.is_dir() else {"cases": ["absent"]}

TOLERANCES = {
    "input_shape": 0,
    "input_slice": 1e-4,
    "c4_shape": 0,
    "c4_slice": 1e-3,
    "c4_channel_means": 1e-3,
    "proposals": 0.02,
    "objectness": 2e-4,
    "class_probs": 1e-3,
    "boxes": 0.02,
    "labels": 0,
    "scores": 1e-3,
    "features": 2e-3,
    "source_proposals": 0.02,
    "proposal_features": 2e-3,
    "given_boxes": 0,
    "given_features": 2e-3,
    "given_maps": 2e-3,
}


def measured_fields(rgb, architecture, expected):
    """Every field of a case, from one call of the detector with its stages listened to."""
    network = load_network(GOLDEN / "tiny.safetensors", architecture)
    calls = {}
    for stage in (network.backbone, network.rpn, network.box_head):
        stage.register_forward_hook(lambda stage, *call: calls.update({stage: call}))
    numbers = [str(number) for number in range(1, architecture.num_classes_with_background)]
    found = LoadedVinvl(network, numbers, torch.device("cpu"))(Picture("video", 1, rgb))

    (pixels,), c4 = calls[network.backbone]
    (_, input_wh), (proposals, objectness) = calls[network.rpn]
    _, (probabilities, deltas) = calls[network.box_head]
    selection = select_detections(proposals, probabilities, deltas, input_wh, architecture)
    sources = proposals[selection.proposals]
    # Proposals of nearly equal objectness may swap places.
    order = torch.cdist(expected["proposals"], proposals, p=torch.inf).argmin(dim=1)
    assert sorted(order.tolist()) == list(range(len(proposals)))
    given = expected["given_boxes"]
    return {
        "input_shape": torch.tensor(pixels.shape[1:]),
        "input_channel_sums": pixels[0].double().sum((1, 2)),
        "input_slice": pixels[0, :, ::16, ::16],
        "c4_shape": torch.tensor(c4.shape[1:]),
        "c4_slice": c4[0, :, ::4, ::4],
        "c4_channel_means": c4[0].mean((1, 2)),
        "proposals": proposals[order],
        "objectness": objectness[order],
        "class_probs": probabilities[order],
        "boxes": found.boxes_xyxy,
        "labels": torch.tensor([int(label) for label in found.labels]),
        "scores": found.confidences,
        "features": found.features,
        "source_proposals": sources,
        "proposal_features": network.box_head.pool(c4, sources, 1).flatten(1),
        "given_boxes": given,
        "given_features": found.pool(given, 1).flatten(1),
        "given_maps": found.pool(given[: len(expected["given_maps"])], 7),
    }


@pytest.mark.usefixtures("shared")
@pytest.mark.parametrize("name", TINY["cases"])
def test_every_field_matches_the_published_code(name):
    case = TINY["cases"][name]
    architecture = Architecture(**TINY["config"] | case["overrides"])
    rgb = np.array(Image.open(GOLDEN / case["image"]).convert("RGB"))
    expected = {
        key.removeprefix(f"{name}."): value
        for key, value in load_file(GOLDEN / "expected.safetensors").items()
        if key.startswith(f"{name}.")
    }

    measured = measured_fields(rgb, architecture, expected)

    resized = resize(rgb, architecture)
    assert hashlib.sha256(resized.tobytes()).hexdigest() == case["resized_rgb_sha256"]
    assert len(measured["boxes"]) == case["detections"]
    assert measured.keys() == expected.keys()
    tolerances = TOLERANCES | {"input_channel_sums": 1e-5 * resized[..., 0].size}
    for field, value in expected.items():
        assert measured[field].shape == value.shape, field
        assert (measured[field] - value).abs().max() <= tolerances[field], field


@pytest.mark.usefixtures("shared")
def test_pictures_are_resized_as_published():
    examples = TINY["resize_examples"]
    sizes = [list(resized_size(*example["image_wh"], Architecture())) for example in examples]
    assert sizes == [example["resized_wh"] for example in examples]


@pytest.mark.usefixtures("shared")
def test_computed_anchors_equal_the_stored_ones():
    anchors = Network(Architecture(**TINY["config"])).rpn.anchors
    assert torch.equal(anchors, load_file(GOLDEN / "tiny.safetensors")[STORED_ANCHORS])


@pytest.mark.usefixtures("shared")
def test_the_defaults_differ_from_the_small_network_in_size_alone():
    small, full = Architecture(**TINY["config"]).model_dump(), Architecture().model_dump()
    assert {key for key in full if full[key] != small[key]} == {
        *("stem_channels", "stage1_out_channels", "c4_channels", "feature_dim"),
        *("stage_blocks", "groups", "width_per_group", "num_classes_with_background"),
    }


@pytest.mark.usefixtures("shared")
def test_the_full_size_network_has_the_official_keys_and_shapes():
    official = {"required": {}, "anchors": {}, "ignore": {}}
    with (GOLDEN / "x152c4-keys.tsv").open(encoding="utf-8") as lines:
        for row in csv.DictReader(lines, delimiter="\t"):
            official[row["use"]][row["key"]] = tuple(map(int, row["shape"].split(",")))
    with torch.device("meta"):
        network = Network(Architecture())
    ours = {key: tuple(tensor.shape) for key, tensor in network.state_dict().items()}

    assert ours == official["required"]
    assert {STORED_ANCHORS: network.rpn.anchors.shape} == official["anchors"]
    # What is left is the attribute classifier, and second names for the box head's tensors.
    assert {
        key.replace(ATTRIBUTE_HEAD, BOX_HEAD): shape
        for key, shape in official["ignore"].items()
        if not key.startswith("attribute.predictor.")
    } == {key: shape for key, shape in ours.items() if key.startswith(BOX_HEAD)}
