"""The host's share of a frame of detection, with the detector's outputs replayed.

`host_detection` runs from a detector's outputs to the stored shard, beside Release 1's tables for
each frame. `host_pixels` prepares DETR's input, beside transformers doing all of it on the host.
"""

from collections.abc import Iterator
from functools import partial
from itertools import repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import numpy as np
import pandas as pd
import torch
from transformers import DetrImageProcessor

from benchmarks.harness import CPU, Bench, Result, in_turns, require
from benchmarks.pictures import texture
from boxless.core.boxes import CORNERS, enclosing
from boxless.data.formats.action_genome import VOCABULARY
from boxless.storage.tables import DETECTIONS, PAIRS
from boxless.vision import proposals
from boxless.vision.detector import Detections, Detector, Picture, ProposalSettings
from boxless.vision.preparing import Preparer
from boxless.vision.shard import Proposals, read_proposals, write_proposals

VIDEOS, FRAMES, BOXES, WIDTH = 10, 24, 15, 2048  # Action Genome's videos have 24 frames on average
RGB = texture(480, 270)


class Replayed(Detector, name="replayed"):
    """A person and fourteen objects, with the same features in every frame."""

    def reached_classes(self, vocabulary, synonyms):
        return {name: (name,) for name in vocabulary.classes}

    def load(self, vocabulary, device):
        torch.manual_seed(0)
        corners, features = torch.rand(BOXES, 2) * 180, torch.randn(BOXES, WIDTH)
        found = Detections(
            boxes_xyxy=torch.cat([corners, corners + 80], dim=1),
            confidences=torch.rand(BOXES),
            labels=["person", *vocabulary.object_classes[: BOXES - 1]],
            features=features,
            pool=lambda boxes, grid: features[: len(boxes), :, None, None].expand(
                -1, -1, grid, grid
            ),
        )
        return lambda picture: found


def measure(bench: Bench) -> Iterator[Result]:
    pictures = listed_pictures(1 if bench.small else VIDEOS)
    plain, ours = bench.scratch / "plain", bench.scratch / "ours"
    seconds = in_turns(
        [partial(as_release_1, pictures, plain), partial(write_replayed_shard, pictures, ours)]
    )
    expected, found = (vars(read_proposals(folder)).values() for folder in (plain, ours))
    require(all(map(np.array_equal, expected, found)), "the shards differ")
    yield Result.each("host_detection", *seconds, len(pictures), "frame", "equal shards")

    rgbs = [RGB] * (1 if bench.small else 8)
    processor = DetrImageProcessor()

    def on_the_host():
        for rgb in rgbs:
            planes = torch.from_numpy(rgb.transpose(2, 0, 1).copy())
            inputs = processor(planes, input_data_format="channels_first", return_tensors="pt")
        return inputs["pixel_values"]

    found = Preparer(DetrImageProcessor(), CPU)(rgbs)["pixel_values"]
    require(found[-1:].equal(on_the_host()), "the inputs differ")
    # torch's meta device takes every operation and computes nothing, as the host sees a GPU.
    prepare = Preparer(DetrImageProcessor(), torch.device("meta"))
    seconds = in_turns([on_the_host, partial(prepare, rgbs)])
    yield Result.each("host_pixels", *seconds, len(rgbs), "frame", "equal inputs")


def listed_pictures(videos: int) -> pd.DataFrame:
    keys = [(f"{video:03}", frame + 1, "") for video in range(videos) for frame in range(FRAMES)]
    return pd.DataFrame(keys, columns=["video", "frame", "path"])


def write_replayed_shard(pictures: pd.DataFrame, folder: Path, grid: int = 1) -> None:
    settings = ProposalSettings(detector={"backend": "replayed", "union_grid": grid}, synonyms={})
    with (
        TemporaryDirectory(dir=folder.parent) as progress,
        mock.patch.object(proposals, "read_pictures", lambda paths, _: repeat(RGB, len(paths))),
    ):
        proposals.write_shard(pictures, VOCABULARY, settings, CPU, folder, Path(progress))


@torch.inference_mode()
def as_release_1(pictures: pd.DataFrame, folder: Path) -> None:
    detect = Replayed(backend="replayed").load(VOCABULARY, CPU)
    with TemporaryDirectory(dir=folder.parent) as progress:
        for video, own in pictures.groupby("video"):
            frames = (Picture(video, frame, RGB) for frame in own["frame"])
            write_proposals((tables(each, detect(each)) for each in frames), Path(progress, video))
        write_proposals(map(read_proposals, sorted(Path(progress).iterdir())), folder)


def tables(picture: Picture, found: Detections) -> Proposals:
    kept = found.confidences.argsort(descending=True, stable=True).tolist()
    classes = np.array([found.labels[index] for index in kept])
    boxes, confidences = found.boxes_xyxy[kept].numpy(), found.confidences[kept].numpy()
    subjects, objects = proposals.candidate_pairs(classes, VOCABULARY)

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
