"""VinVL: the published extraction, with its attribute head, second pass and NMS for each class.

The network has X152-C4's full size and seeded weights.
"""

import json
from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from safetensors.torch import save_file
from torch import nn
from torchvision.ops import FrozenBatchNorm2d, box_iou, nms

from benchmarks.harness import Bench, Result, require, timed
from benchmarks.pictures import texture
from boxless.core.precision import without_tf32
from boxless.data.formats.action_genome import VOCABULARY
from boxless.detection.detector import Detections, Picture
from boxless.detection.detectors.vinvl import VinvlDetector
from boxless.detection.detectors.vinvl.architecture import Architecture
from boxless.detection.detectors.vinvl.detector import network_input
from boxless.detection.detectors.vinvl.network import Network
from boxless.detection.detectors.vinvl.selection import decode

DETECTIONS = 20  # seeded scores mean nothing, so the count is fixed at a typical one
SMALL = {"min_size": 120, "max_size": 200, "stage_blocks": [1, 1, 2], "rpn_post_nms_top_n": 30}


def measure(bench: Bench) -> Iterator[Result]:
    settings, network = seeded_detector(bench)
    picture, device = Picture("seeded", 1, texture(480, 270)), bench.device

    baseline, expected = timed(partial(as_published, network.to(device), picture, device), device)
    for stage, precision in (("vinvl_fp32", "float32"), ("vinvl_bf16", "bfloat16")):
        detect = settings.model_copy(update={"precision": precision}).load(VOCABULARY, device)
        seconds, found = timed(partial(detect, picture), device)
        agreement = compare(found, expected, exact=precision == "float32")
        yield Result(stage, baseline, seconds, device.type, agreement)


def seeded_detector(bench: Bench) -> tuple[VinvlDetector, Network]:
    """Settings whose files are in the scratch folder, and the network that they hold."""
    settings = VinvlDetector(
        backend="vinvl",
        weights=bench.scratch / "seeded.safetensors",
        label_map=bench.scratch / "labels.json",
        class_map=None,
        architecture=SMALL if bench.small else {},
        score_threshold=0.2,
        min_detections=DETECTIONS,
        max_detections=DETECTIONS,
        union_grid=1,
        precision="float32",
    )
    network = seeded_network(settings.full_architecture())
    save_file(network.state_dict(), settings.weights)
    labels = range(1, network.architecture.num_classes_with_background)
    settings.label_map.write_text(json.dumps({"idx_to_label": {n: name_of(n) for n in labels}}))
    return settings, network


def name_of(label: int) -> str:
    """Each counts as a class, and a third as people, so that the detections form pairs."""
    return f"{VOCABULARY.classes[label // 3 % len(VOCABULARY.classes) if label % 3 else 0]}/{label}"


def compare(found: Detections, expected: Detections, *, exact: bool) -> str:
    same_label = torch.tensor(np.array(expected.labels)[:, None] == np.array(found.labels))
    overlap, match = (box_iou(expected.boxes_xyxy, found.boxes_xyxy) * same_label).max(dim=1)
    again = overlap > (0.999 if exact else 0.9)
    require(bool(again.all() if exact else again.any()), "the detections differ")
    errors = (found.features[match] - expected.features).norm(dim=1) / expected.features.norm(dim=1)
    error = errors[again].max().item()
    require(error < (1e-4 if exact else 0.1), f"features differ by {error}")
    return f"{again.sum()} of {len(again)} detections recur, with features within {error:.1e}"


@torch.inference_mode()
@without_tf32()
def as_published(network: Network, picture: Picture, device: torch.device) -> Detections:
    architecture = network.architecture
    pixels = network_input([picture.rgb], architecture, device)
    input_wh = (pixels.shape[3], pixels.shape[2])
    c4 = network.backbone(pixels)
    proposals, _ = network.rpn(c4, input_wh)
    probabilities, deltas = network.box_head(c4, proposals)

    boxes, surviving = torch.zeros_like(deltas), torch.zeros_like(probabilities)
    for label in range(1, probabilities.shape[1]):
        boxes[:, label] = decode(deltas[:, label], proposals, architecture.box_weights, input_wh)
        kept = nms(boxes[:, label], probabilities[:, label], architecture.class_nms_iou)
        surviving[kept, label] = probabilities[kept, label]
    scores, labels = surviving.max(dim=1)
    rows = scores.argsort(descending=True)[:DETECTIONS]
    final = boxes[rows, labels[rows]]

    network.box_head.pool(c4, final, 1)  # the attribute head, whose answer is never read
    features = network.box_head.pool(network.backbone(pixels), final, 1).flatten(1)
    to_picture = final.new_tensor([*np.divide(picture.rgb.shape[1::-1], input_wh)] * 2)
    names = [name_of(label) for label in labels[rows].tolist()]
    return Detections((final * to_picture).cpu(), scores[rows].cpu(), names, features.cpu(), None)


@torch.no_grad()
def seeded_network(architecture: Architecture) -> Network:
    """With its norms unfolded, and scaled so that maps neither fade nor overflow."""
    torch.manual_seed(0)
    network = Network(architecture).eval().requires_grad_(False)
    for name, module in network.named_modules():
        if isinstance(module, nn.Conv2d) and not name.startswith("rpn"):
            nn.init.kaiming_normal_(module.weight)
        elif isinstance(module, FrozenBatchNorm2d):
            gain = 0.02 if name.endswith("stem.bn1") else 0.1 if name.endswith("bn3") else 1
            module.weight.uniform_(0.8 * gain, 1.2 * gain)
    return network
