"""The host's share of a frame of detection, with the network's outputs replayed.

`host_detection` runs from decoded pictures, through DETR's processor and the choice among its
queries, to the stored shard. `host_tables` starts at the detections, so it holds for any detector.
The baseline is Release 1's way: a picture at a time, all pixels on the host, two tables a frame.
"""

import copy
import os
from collections.abc import Callable, Iterator
from functools import partial
from itertools import repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import numpy as np
import pandas as pd
import torch
import transformers

from benchmarks.decisions import DETR
from benchmarks.harness import CPU, Bench, Result, in_turns, require
from benchmarks.pictures import texture
from boxless.core.batching import SIZE_VARIABLE, SIZES
from boxless.core.boxes import CORNERS, enclosing
from boxless.data.formats.action_genome import VOCABULARY
from boxless.detection import kept_proposals, preparing
from boxless.detection.detector import Detections, Detector, Picture, ProposalSettings
from boxless.detection.detectors.hub.queries import Queries
from boxless.detection.frame_proposals import candidate_pairs
from boxless.detection.kept_proposals import write_shard
from boxless.detection.preparing import Preparer
from boxless.detection.shard import Proposals, read_proposals, write_proposals
from boxless.storage.kept import SHARD, Store
from boxless.tables import DETECTIONS, PAIRS

VIDEOS, FRAMES, BOXES, WIDTH = 10, 24, 15, 2048  # Action Genome's videos have 24 frames on average
QUERIES, STATE_WIDTH = 100, 256
LABELS = ["person", *VOCABULARY.object_classes[: BOXES - 1]]
UNREAD = {"path": "", "source": None, "digest": ""}  # of a picture that is replayed
RGB = texture(480, 270)
PROCESSOR = transformers.DetrImageProcessor()
Detect = Callable[[Picture], Detections]


class Replayed(Detector, name="replayed"):
    """Its `load` is replaced for each run."""

    def reached_classes(self, vocabulary, synonyms):
        return {name: (name,) for name in vocabulary.classes}


class ReplayedDetr:
    """A person and fourteen objects. The map is tiny, as pooling's arithmetic is the device's."""

    labels = LABELS

    def __init__(self) -> None:
        torch.manual_seed(0)
        boxes, scores = 0.3 + 0.3 * torch.rand(QUERIES, 4), torch.eye(QUERIES, BOXES)
        scores *= 0.5 + torch.rand(BOXES) / 2
        self.outputs = boxes, scores, torch.randn(QUERIES, STATE_WIDTH), torch.randn(WIDTH, 1, 2)

    def __call__(self, image) -> Queries:
        count = len(image["pixel_values"])
        return Queries(*(output.expand(count, *output.shape) for output in self.outputs))


def measure(bench: Bench) -> Iterator[Result]:
    pictures = listed_pictures(1 if bench.small else VIDEOS)
    expected = on_the_host([RGB])["pixel_values"]
    found = Preparer(transformers.DetrImageProcessor(), CPU)([RGB])["pixel_values"]
    require(found.equal(expected), "the inputs differ")

    detr = replayed_detr(bench.scratch / "detr")
    one_by_one = copy.copy(detr)
    one_by_one.prepare = lambda rgbs: {key: sent(t) for key, t in on_the_host(rgbs).items()}
    yield compare("host_detection", one_by_one, detr, pictures, bench.scratch)
    yield compare("host_tables", *[replayed_detections()] * 2, pictures, bench.scratch)


def compare(stage: str, plain: Detect, ours: Detect, pictures: pd.DataFrame, scratch: Path):
    folders = scratch / "plain", scratch / "ours"
    before = partial(as_release_1, plain, pictures, folders[0])
    seconds = in_turns([before, partial(write_replayed_shard, ours, pictures, folders[1])])
    expected, found = (vars(read_proposals(folder)).values() for folder in folders)
    require(all(map(np.array_equal, expected, found)), "the shards differ")
    return Result.each(stage, *seconds, len(pictures), "frame", "equal shards")


def listed_pictures(videos: int) -> pd.DataFrame:
    keys = [(f"{video:03}", frame + 1) for video in range(videos) for frame in range(FRAMES)]
    return pd.DataFrame(keys, columns=["video", "frame"]).assign(**UNREAD)


def replayed_detr(folder: Path):
    transformers.logging.disable_progress_bar()
    resnet = transformers.ResNetConfig(hidden_sizes=[8] * 4, depths=[1] * 4, out_indices=[4])
    config = transformers.DetrConfig(backbone_config=resnet, encoder_layers=1, decoder_layers=1)
    transformers.DetrForObjectDetection(config).save_pretrained(folder)  # loaded, and never run
    transformers.DetrImageProcessor().save_pretrained(folder)
    detr = DETR.model_copy(update={"model": str(folder)}).load(VOCABULARY, CPU)
    detr.family = ReplayedDetr()
    detr.prepare = preparer()
    return detr


def preparer() -> Preparer:
    with mock.patch.object(preparing, "send", sent):
        return Preparer(transformers.DetrImageProcessor(), CPU)


def as_for_a_gpu():
    return mock.patch.dict(os.environ, {SIZE_VARIABLE: str(SIZES["cuda"])})


def sent(tensor: torch.Tensor, device: torch.device = CPU) -> torch.Tensor:
    """One pixel of each picture: the host still pays for each operation, but not its arithmetic."""
    return tensor[..., :1, :1]


def on_the_host(rgbs):
    planes = [torch.from_numpy(rgb.transpose(2, 0, 1).copy()) for rgb in rgbs]
    return PROCESSOR(planes, input_data_format="channels_first", return_tensors="pt")


def replayed_detections() -> Detect:
    torch.manual_seed(0)
    corners, features = torch.rand(BOXES, 2) * 180, torch.randn(BOXES, WIDTH)
    found = Detections(
        boxes_xyxy=torch.cat([corners, corners + 80], dim=1),
        confidences=torch.rand(BOXES),
        labels=LABELS,
        features=features,
        pool=lambda boxes, grid: features[: len(boxes), :, None, None].expand(-1, -1, grid, grid),
    )
    return lambda picture: found


def write_replayed_shard(detect: Detect, pictures: pd.DataFrame, folder: Path, grid: int = 1):
    settings = ProposalSettings(detector={"backend": "replayed", "union_grid": grid}, synonyms={})
    with (
        TemporaryDirectory(dir=folder.parent) as progress,
        as_for_a_gpu(),
        mock.patch.object(Replayed, "load", return_value=detect),
        mock.patch.object(
            kept_proposals, "read_pictures", lambda paths, _: repeat(RGB, len(paths))
        ),
    ):
        store = Store(Path(progress), folder.name)
        write_shard(pictures, VOCABULARY, settings, lambda: CPU, folder, store)
        store.keep({SHARD: folder})


@torch.inference_mode()
def as_release_1(detect: Detect, pictures: pd.DataFrame, folder: Path) -> None:
    with TemporaryDirectory(dir=folder.parent) as progress:
        for video, own in pictures.groupby("video"):
            frames = (Picture(video, frame, RGB) for frame in own["frame"])
            write_proposals((tables(each, detect(each)) for each in frames), Path(progress, video))
        write_proposals(map(read_proposals, sorted(Path(progress).iterdir())), folder)


def tables(picture: Picture, found: Detections) -> Proposals:
    kept = found.confidences.argsort(descending=True, stable=True).tolist()
    classes = np.array([found.labels[index] for index in kept])
    boxes, confidences = found.boxes_xyxy[kept].numpy(), found.confidences[kept].numpy()
    subjects, objects = candidate_pairs(classes, VOCABULARY)

    def columns(prefix, rows):
        corners = {prefix + name: boxes[rows, axis] for axis, name in enumerate(CORNERS)}
        return {f"{prefix}confidence": confidences[rows], **corners}

    frame = {"video": picture.video, "frame": picture.frame}
    detections = {"detection": np.arange(len(kept)), **columns("", slice(None))}
    detections |= {"class_name": classes, "detector_label": classes}
    pairs = {"width": picture.rgb.shape[1], "height": picture.rgb.shape[0]}
    for role, rows in (("subject", subjects), ("object", objects)):
        pairs |= {role: rows, f"{role}_class": classes[rows], **columns(f"{role}_", rows)}
    unions = found.pool(torch.from_numpy(enclosing(boxes[subjects], boxes[objects])), 1)
    return Proposals(
        DETECTIONS.concat([pd.DataFrame(frame | detections)]),
        PAIRS.concat([pd.DataFrame(frame | pairs)]),
        *(rows.clamp(-65504, 65504).half().numpy() for rows in (found.features[kept], unions)),
    )
