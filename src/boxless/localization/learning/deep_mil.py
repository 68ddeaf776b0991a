"""Training a Fast R-CNN on boxes, and Deep MIL, which then chooses the boxes again with it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional as F

from boxless.core.boxes import Floats
from boxless.core.progress import tracked
from boxless.localization.learning.choices import choose
from boxless.localization.learning.fast_rcnn import FastRcnn, sample_windows
from boxless.localization.method import LabelledImages
from boxless.localization.regions import as_tensor
from boxless.localization.settings import BackboneSettings, FastRcnnSettings
from boxless.localization.tables import CLASSES, LABEL_KEY, as_windows, images_of, things_and_stuff
from boxless.localization.transfer.cues import unit_range
from boxless.training.loop import Losses, Stepper, fit
from boxless.training.schedule import Schedule

IMAGES_PER_STEP = 2
WEIGHT_DECAY, GRADIENT_NORM = 0.05, 5.0


@dataclass(frozen=True)
class DetectorTrainer:
    classes: Sequence[str]
    images: pd.DataFrame  # IMAGES
    windows: Mapping[str, Floats]
    trunks: Mapping[str, Floats]
    maps: Mapping[str, Floats]
    backbone: BackboneSettings
    settings: FastRcnnSettings
    seed: int
    device: torch.device

    @classmethod
    def of(cls, task: LabelledImages) -> Self:
        return cls(
            classes=things_and_stuff(CLASSES.read(task.files["classes"]))[0],
            images=task.images,
            windows=task.arrays("windows", "windows"),
            trunks=task.arrays("feature_maps", "trunk"),
            maps=task.arrays("feature_maps", "map"),
            backbone=task.localizer.backbone,
            settings=task.localizer.fast_rcnn,
            seed=task.localizer.seed,
            device=task.device(),
        )

    def train(self, boxes: pd.DataFrame, progress: Path | None = None) -> FastRcnn:
        """Train a new detector from the pretrained backbone, on any table of boxes.

        With a `progress` folder, a killed run goes on from its last checkpoint.
        """
        torch.manual_seed(self.seed)
        settings, examples = self.settings, self._examples(boxes)
        channels = self.maps[examples[0][0]].shape[-1]
        detector = FastRcnn(self.backbone, channels, settings.width, self.classes).to(self.device)
        head = [p for name, p in detector.named_parameters() if not name.startswith("tail.")]
        rates = [
            (head, settings.learning_rate),
            ([*detector.tail.parameters()], settings.backbone_learning_rate),
        ]
        epochs = settings.head_epochs + settings.epochs
        schedule = Schedule(len(examples), IMAGES_PER_STEP, epochs, "linear")
        orders = [torch.randperm(len(examples)) for _ in range(epochs)]
        seeds = np.random.SeedSequence(self.seed).generate_state(schedule.steps)

        def losses_at(step: int) -> Losses:
            torch.manual_seed(seeds[step])
            epoch = step // schedule.steps_per_epoch
            tunes, batch = epoch >= settings.head_epochs, schedule.chosen(step, orders[epoch])
            losses = [self._loss(detector, *examples[at], tunes=tunes) for at in batch]
            return {"total": torch.stack(losses).mean()}

        stepper = Stepper(detector, rates, WEIGHT_DECAY, GRADIENT_NORM)
        advice = "Lower fast_rcnn's rates."
        # The last checkpoint spares a later round of Deep MIL from repeating this one.
        fit(stepper, schedule, losses_at, lambda _: advice, progress, keeps_last=True)
        return detector

    def deep_mil(
        self, chosen: pd.DataFrame, prior: Floats, progress: Path | None = None
    ) -> tuple[pd.DataFrame, FastRcnn]:
        """Train and choose again in each round. Return CHOSEN_BOXES and the last detector."""
        for number in range(self.settings.rounds):
            detector = self.train(chosen, progress and progress / f"round_{number}")
            chosen = self._relocalize(detector, chosen[LABEL_KEY], prior)
        return chosen, detector

    def _examples(self, boxes: pd.DataFrame) -> list[tuple[str, Tensor, Tensor]]:
        """List images with their windows [B, 4] and classes [B]. Empty ones teach background."""
        windows = as_tensor(as_windows(boxes, self.images))
        kinds = torch.tensor(pd.Index(self.classes).get_indexer(pd.Index(boxes["class_name"])))
        rows_of: dict[object, list[int]] = {image: [] for image in images_of(self.images, "train")}
        rows_of |= {image: list(rows) for image, rows in boxes.groupby("image").indices.items()}
        return [(str(image), windows[rows], kinds[rows]) for image, rows in rows_of.items()]

    def _relocalize(self, detector: FastRcnn, labels: pd.DataFrame, prior: Floats) -> pd.DataFrame:
        @lru_cache(1)
        def probabilities(image: str) -> Floats:
            return detector.score(self.trunks[image], self.windows[image])[0].softmax(1).numpy()

        shown = tracked(labels.to_numpy(), "re-localizing", "label")
        scores = (
            unit_range(probabilities(image)[:, detector.classes.index(name)]) + cues
            for (image, name), cues in zip(shown, prior, strict=True)
        )
        return choose(labels, scores, self.images, self.windows)

    def _loss(
        self, detector: FastRcnn, image: str, boxes: Tensor, kinds: Tensor, *, tunes: bool
    ) -> Tensor:
        """Until the tail is tuned its output is the cached map, which costs nothing."""
        proposals, count = as_tensor(self.windows[image]), self.settings.windows_per_image
        sample = sample_windows(proposals, boxes, kinds, len(self.classes), count)
        windows, allowed, wanted = (part.to(self.device) for part in sample)
        stored = as_tensor((self.trunks if tunes else self.maps)[image], self.device)
        logits, shifts = detector(detector.feature_map(stored) if tunes else stored, windows)
        mistaken = logits.logsumexp(1) - logits.masked_fill(~allowed, -torch.inf).logsumexp(1)
        misplaced = F.smooth_l1_loss(shifts[: len(wanted)], wanted, reduction="sum")
        return (mistaken.sum() + misplaced) / len(windows)
