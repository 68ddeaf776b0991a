"""Each network at full size, batched beside batch size 1, with Action Genome's projected time.

Detection and grounding run from PNG files to their tables. The weights are seeded. Where the batch
size is 1, as on a CPU unless BOXLESS_BATCH_SIZE is set, there is nothing to compare; a small
run takes two pictures at once on any device.
"""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import numpy as np
import pandas as pd
import torch
import transformers

from benchmarks import grounding, vinvl
from benchmarks.decisions import DETR
from benchmarks.harness import Bench, Result, require, timed
from benchmarks.pictures import texture
from boxless.config.configuration import Config
from boxless.core.batching import SIZE_VARIABLE, batch_size
from boxless.core.boxes import BOXES
from boxless.core.devices import device_name
from boxless.data.formats.action_genome import VOCABULARY
from boxless.data.media.pictures import read_pictures, write_picture
from boxless.detection.backbones import load_backbone
from boxless.detection.detector import Detector, Picture, ProposalSettings
from boxless.detection.proposals import Proposer
from boxless.grounding import groundingdino
from boxless.grounding.cls_attention import ClsAttention
from boxless.grounding.evidence import gather_evidence
from boxless.grounding.matcher import LabelledFrames
from boxless.localization.describing import in_batches
from boxless.storage.kept import Store

KEPT_FRAMES, LABELLED_FRAMES = 221_156, 7_464  # of Action Genome
LABELS, CANDIDATES = 3, 3  # of a labelled frame, and of a label
Work = Callable[[], np.ndarray]  # does all the pictures, and gives some numbers to compare


def measure(bench: Bench) -> Iterator[Result]:
    if (size := 2 if bench.small else batch_size(bench.device.type)) == 1:
        print(f"batches: skipped, since the batch size is 1. It needs a GPU or {SIZE_VARIABLE}.")
        return
    transformers.logging.disable_progress_bar()
    pictures = stored_pictures(bench, size if bench.device.type == "cpu" else 3 * size)
    for name, prepare, frames in (
        ("detr", detr, KEPT_FRAMES),
        ("vinvl", seeded_vinvl, KEPT_FRAMES),
        ("grounding", grounding_dino, LABELLED_FRAMES),
        ("dinov2", dinov2, KEPT_FRAMES),
    ):
        work = prepare(bench, pictures)
        (baseline, expected), (seconds, found) = (timed_at(n, work, bench) for n in (1, size))
        error = np.abs(found - expected).max()
        require(error < 1e-4, f"{name} differs by {error}")
        hours = [f"{each / len(pictures) * frames / 3600:,.1f} h" for each in (baseline, seconds)]
        summary = (
            f"{size} at once, within {error:.1e}; Action Genome's {frames:,} frames take "
            f"{' to '.join(hours)} on {device_name(bench.device)}"
        )
        yield Result(f"batches_{name}", baseline, seconds, bench.device.type, summary)


def timed_at(size: int, work: Work, bench: Bench) -> tuple[float, np.ndarray]:
    with mock.patch.dict(os.environ, {SIZE_VARIABLE: str(size)}):
        return timed(work, bench.device)


def stored_pictures(bench: Bench, count: int) -> pd.DataFrame:
    paths = [bench.scratch / f"{index}.png" for index in range(count)]
    for index, path in enumerate(paths):
        write_picture(np.roll(texture(480, 270), 16 * index, axis=1), path)
    return pd.DataFrame({"video": "clip", "frame": range(1, count + 1), "path": map(str, paths)})


def detection(detector: Detector, bench: Bench, pictures: pd.DataFrame) -> Work:
    settings = ProposalSettings(detector=detector, synonyms={})
    loaded = detector.load(VOCABULARY, bench.device)

    def work():
        with mock.patch.object(type(detector), "load", return_value=loaded):
            rgbs = read_pictures(pictures["path"], bench.device.type)
            frames = map(Picture, pictures["video"], pictures["frame"], rgbs)
            found = Proposer(settings, VOCABULARY, bench.device)(frames)
            return np.concatenate([frame.confidences for frame in found])

    return work


def detr(bench: Bench, pictures: pd.DataFrame) -> Work:
    torch.manual_seed(0)
    config = transformers.DetrConfig(
        backbone_config=transformers.ResNetConfig(out_indices=[4]),
        id2label=dict(enumerate(VOCABULARY.classes)),
    )
    transformers.DetrForObjectDetection(config).save_pretrained(folder := bench.scratch / "detr")
    transformers.DetrImageProcessor().save_pretrained(folder)
    changes = {"model": str(folder), "short_side": 96 if bench.small else 800}
    changes |= {"score_threshold": 0, "nms_iou": 1, "max_detections": vinvl.DETECTIONS}
    return detection(DETR.model_copy(update=changes), bench, pictures)


def seeded_vinvl(bench: Bench, pictures: pd.DataFrame) -> Work:
    return detection(vinvl.seeded_detector(bench)[0], bench, pictures)


def grounding_dino(bench: Bench, pictures: pd.DataFrame) -> Work:
    grounding.seeded_model(folder := bench.scratch / "grounding", bench.small)
    changes = {"model": str(folder), "short_side": 96 if bench.small else 800}
    settings = Config.load().matcher("groundingdino").model_copy(update=changes)
    loaded, candidates = ClsAttention(settings, bench.device), seeded_candidates(len(pictures))
    pictures = pictures.assign(video=candidates.video.unique(), frame=1, source=None)
    frames = LabelledFrames(candidates, candidates, pictures, VOCABULARY, lambda: bench.device, {})

    def work():
        with (
            mock.patch.object(groundingdino, "ClsAttention", return_value=loaded),
            TemporaryDirectory(dir=bench.scratch) as kept,
        ):
            found, _ = gather_evidence(frames, settings, Store(Path(kept), "shard"))
        return found.reliability.to_numpy()

    return work


def seeded_candidates(videos: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {"video": f"{video:03}", "frame": 1, "label": label, "subject": 0}
        | {"object": 1 + label * CANDIDATES + rival, "predicates": ["holding"]}
        | {"subject_class": "person", "object_class": name}
        | dict(zip(BOXES, [10, 10, 150, 260, *corner, *corner + 80], strict=True))
        for video in range(videos)
        for label, name in enumerate(VOCABULARY.object_classes[:LABELS])
        for rival, corner in enumerate(random.uniform(0, 180, (CANDIDATES, 2)))
    )


def dinov2(bench: Bench, pictures: pd.DataFrame) -> Work:
    torch.manual_seed(0)
    small = transformers.Dinov2Config(hidden_size=384, num_attention_heads=6, image_size=518)
    transformers.Dinov2Model(small).save_pretrained(folder := bench.scratch / "dinov2")
    backbone = load_backbone(str(folder)).to(bench.device)
    describe = partial(backbone.describe_batch, side=56 if bench.small else 686)
    described = partial(in_batches, describe, pictures.path)
    return lambda: np.array([arrays["whole"] for arrays in described(bench.device.type)])
