"""Training a Fast R-CNN on boxes, and Deep MIL, which then chooses the boxes again with it."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional as F
from tqdm import tqdm

from boxless.core.boxes import Floats
from boxless.core.errors import BoxlessError
from boxless.localization.learning.choices import choose
from boxless.localization.learning.fast_rcnn import FastRcnn
from boxless.localization.learning.sampling import sample_windows
from boxless.localization.regions import as_tensor
from boxless.localization.settings import BackboneSettings, FastRcnnSettings
from boxless.localization.tables import LABEL_KEY, as_windows
from boxless.localization.transfer.cues import unit_range
from boxless.training.checkpoints import Checkpoints

logger = logging.getLogger(__name__)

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

    def train(self, boxes: pd.DataFrame, progress: Path | None = None) -> FastRcnn:
        """A new detector, from the pretrained backbone and any table of boxes.

        With a `progress` folder, a killed run goes on from its last checkpoint.
        """
        torch.manual_seed(self.seed)
        settings, examples = self.settings, self._examples(boxes)
        channels = self.maps[examples[0][0]].shape[-1]
        detector = FastRcnn(self.backbone, channels, settings.width, self.classes).to(self.device)
        head = [p for name, p in detector.named_parameters() if not name.startswith("tail.")]
        groups: list[dict[str, Any]] = [
            {"params": head, "lr": settings.learning_rate},
            {"params": detector.tail.parameters(), "lr": settings.backbone_learning_rate},
        ]
        optimizer = torch.optim.AdamW(groups, weight_decay=WEIGHT_DECAY, fused=True)
        steps = [
            (epoch, [examples[index] for index in batch])
            for epoch in range(settings.head_epochs + settings.epochs)
            for batch in torch.randperm(len(examples)).split(IMAGES_PER_STEP)
        ]
        seeds = np.random.SeedSequence(self.seed).generate_state(len(steps))
        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: 1 - step / len(steps))
        checkpoints = Checkpoints(progress, model=detector, optimizer=optimizer, schedule=schedule)
        history = checkpoints.restore()
        for epoch, batch in tqdm(steps[len(history) :], "Fast R-CNN", unit="step", disable=None):
            torch.manual_seed(seeds[len(history)])
            tunes = epoch >= settings.head_epochs
            loss = torch.stack(
                [self._loss(detector, *example, tunes=tunes) for example in batch]
            ).mean()
            if not loss.isfinite():
                raise BoxlessError("The loss is not finite. Lower fast_rcnn's learning rates.")
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(detector.parameters(), GRADIENT_NORM)
            optimizer.step()
            schedule.step()
            history.append({"epoch": epoch + 1, "loss": loss.item()})
            # The last one spares a later round of Deep MIL from repeating this one.
            if checkpoints.due or (progress and len(history) == len(steps)):
                checkpoints.save(history)
        for number, mean in pd.DataFrame(history).groupby("epoch")["loss"].mean().items():
            logger.info("epoch %d: loss %.4f", number, mean)
        return detector.eval()

    def deep_mil(
        self, chosen: pd.DataFrame, prior: Floats, progress: Path | None = None
    ) -> tuple[pd.DataFrame, FastRcnn]:
        """CHOSEN_BOXES after some more rounds, and the last round's detector."""
        for number in range(self.settings.rounds):
            detector = self.train(chosen, progress and progress / f"round_{number}")
            chosen = self._relocalize(detector, chosen[LABEL_KEY], prior)
        return chosen, detector

    def _examples(self, boxes: pd.DataFrame) -> list[tuple[str, Tensor, Tensor]]:
        """Images with their windows [B, 4] and classes [B]. Those with none teach background."""
        windows = as_tensor(as_windows(boxes, self.images))
        kinds = torch.tensor(pd.Index(self.classes).get_indexer(pd.Index(boxes["class_name"])))
        training = self.images["image"][self.images["split"] == "train"]
        rows_of: dict[object, list[int]] = {image: [] for image in training}
        rows_of |= {image: list(rows) for image, rows in boxes.groupby("image").indices.items()}
        return [(str(image), windows[rows], kinds[rows]) for image, rows in rows_of.items()]

    def _relocalize(self, detector: FastRcnn, labels: pd.DataFrame, prior: Floats) -> pd.DataFrame:
        @lru_cache(1)
        def probabilities(image: str) -> Floats:
            return detector.score(self.trunks[image], self.windows[image])[0].softmax(1).numpy()

        shown = tqdm(labels.to_numpy(), "re-localizing", unit="label", disable=None)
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
