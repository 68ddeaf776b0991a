"""Training a Fast R-CNN on boxes, and Deep MIL, which then chooses the boxes again with it."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional as F
from torchvision.ops import box_iou
from tqdm import tqdm

from boxless.boxes import Floats
from boxless.errors import BoxlessError
from boxless.localization.learning.choices import choose
from boxless.localization.learning.fast_rcnn import FastRcnn, shift_units
from boxless.localization.regions import as_tensor
from boxless.localization.tables import LABEL_KEY, as_windows
from boxless.localization.transfer.cues import unit_range
from boxless.settings.localization import BackboneSettings, FastRcnnSettings

logger = logging.getLogger(__name__)

FOREGROUND_IOU, BACKGROUND_IOU = 0.5, 0.1
FOREGROUND_SHARE, BACKGROUND_SHARE = 0.25, 0.5  # at most; far windows fill the rest
IMAGES_PER_STEP = 2
WEIGHT_DECAY, GRADIENT_NORM = 0.05, 5.0


class Sample(NamedTuple):
    windows: Tensor  # [N, 4], the foreground first
    allowed: Tensor  # [N, classes + 1]: the answers that are not wrong
    shifts: Tensor  # [foreground, 4]


def sample_windows(
    proposals: Tensor, boxes: Tensor, kinds: Tensor, classes: int, count: int
) -> Sample:
    """Up to `count` windows of a picture that has `boxes` [B, 4] of the classes `kinds` [B].

    A window far from every box may be an instance that nobody chose, so it is only taught that
    it is none of the classes that the picture lacks.
    """
    windows = torch.cat([boxes, proposals])
    windows = windows[torch.randperm(len(windows))]
    overlap, nearest = box_iou(windows, boxes).nan_to_num().max(1)
    is_foreground, is_far = overlap >= FOREGROUND_IOU, overlap < BACKGROUND_IOU
    foreground = is_foreground.nonzero()[: int(count * FOREGROUND_SHARE), 0]
    background = (~is_foreground & ~is_far).nonzero()[: int(count * BACKGROUND_SHARE), 0]
    far = is_far.nonzero()[: count - len(foreground) - len(background), 0]

    taken, near = torch.cat([foreground, background, far]), len(foreground) + len(background)
    allowed = torch.zeros(len(taken), classes + 1, dtype=torch.bool)
    allowed[torch.arange(len(foreground)), kinds[nearest[foreground]]] = True
    allowed[len(foreground) :, -1] = True
    allowed[near:, kinds] = True
    shifts = (boxes[nearest[foreground]] - windows[foreground]) / shift_units(windows[foreground])
    return Sample(windows[taken], allowed, shifts)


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

    def train(self, boxes: pd.DataFrame) -> FastRcnn:
        """A new detector, from the pretrained backbone and any table of boxes."""
        torch.manual_seed(self.seed)
        settings = self.settings
        windows = as_tensor(as_windows(boxes, self.images))
        kinds = torch.tensor(pd.Index(self.classes).get_indexer(pd.Index(boxes["class_name"])))
        rows_of = boxes.groupby("image").indices
        examples = [(str(image), windows[rows], kinds[rows]) for image, rows in rows_of.items()]
        channels = self.maps[examples[0][0]].shape[-1]
        detector = FastRcnn(self.backbone, channels, settings.width, self.classes).to(self.device)

        head = [p for name, p in detector.named_parameters() if not name.startswith("tail.")]
        tail = {"params": detector.tail.parameters(), "lr": settings.backbone_learning_rate}
        optimizer = torch.optim.AdamW(
            [{"params": head}, tail], settings.learning_rate, weight_decay=WEIGHT_DECAY, fused=True
        )
        epochs = settings.head_epochs + settings.epochs
        steps = epochs * math.ceil(len(examples) / IMAGES_PER_STEP)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: 1 - step / steps)
        for epoch in range(epochs):
            total, tunes = 0.0, epoch >= settings.head_epochs
            batches = torch.randperm(len(examples)).split(IMAGES_PER_STEP)
            for batch in tqdm(batches, f"Fast R-CNN, epoch {epoch + 1}", leave=False, disable=None):
                optimizer.zero_grad()
                for index in batch:
                    loss = self._loss(detector, *examples[index], tunes)
                    (loss / len(batch)).backward()
                    total += loss.item()
                if not math.isfinite(total):
                    raise BoxlessError("The loss is not finite. Lower fast_rcnn's learning rates.")
                torch.nn.utils.clip_grad_norm_(detector.parameters(), GRADIENT_NORM)
                optimizer.step()
                schedule.step()
            logger.info("epoch %d: loss %.4f", epoch + 1, total / len(examples))
        return detector.eval()

    def deep_mil(self, chosen: pd.DataFrame, prior: Floats) -> tuple[pd.DataFrame, FastRcnn]:
        """CHOSEN_BOXES after some more rounds, and the last round's detector."""
        for _ in range(self.settings.rounds):
            detector = self.train(chosen)
            chosen = self._relocalize(detector, chosen[LABEL_KEY], prior)
        return chosen, detector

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
        self, detector: FastRcnn, image: str, boxes: Tensor, kinds: Tensor, tunes: bool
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
