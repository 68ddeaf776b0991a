"""From pictures' labels to a `PatchDetector`, and from that to a box for each label."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import ceil
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from boxless.core.boxes import Floats
from boxless.core.progress import tracked
from boxless.localization.network import Found, ReadPicture, arrays_of, boxes_table
from boxless.localization.patches.detector import PatchDetector
from boxless.localization.patches.features import word_vectors, words_for
from boxless.localization.patches.heads import fit_to_labels, fit_to_maps, segments
from boxless.localization.patches.voter import Lessons, regions_of
from boxless.localization.settings import PatchSettings, PatchTraining
from boxless.localization.tables import LABEL_KEY, positives
from boxless.training.loop import Losses, Stepper, fit
from boxless.training.schedule import Schedule

PICTURES_PER_STEP, LEAST_STEPS = 4, 200
LEARNING_RATE, WEIGHT_DECAY = 3e-3, 0.05
CALIBRATING_PICTURES = 200


@dataclass(frozen=True)
class PatchTrainer:
    classes: list[str]
    labels: pd.DataFrame  # IMAGE_LABELS
    stored: Mapping[str, Mapping[str, Floats]]  # each training image's `looks` and any `meanings`
    features: PatchSettings
    method: PatchTraining
    seed: int
    device: torch.device

    def train(self, progress: Path | None = None) -> PatchDetector:
        torch.manual_seed(self.seed)
        images = self._sample()
        wanted = positives(self.labels)
        present, named = (self._flags(own, images) for own in (wanted, self.labels))
        detector = self._new_detector(images, wanted)
        maps = detector.maps

        def patches(at: int) -> Tensor:
            return maps.patches(self.stored["looks"][images[at]])

        def labelled_maps(purpose: str) -> Iterator[tuple[int, Tensor]]:
            for at, image in enumerate(tracked(images, purpose, "image")):
                yield at, maps(arrays_of(self.stored, image), present[at]) * present[at, :, None]

        centres = torch.stack([segments(patches(at)) for at in range(len(images))])
        fit_to_labels(maps.head, centres, present, known=present | ~named)
        fit_to_maps(maps.head, ((patches(at), own) for at, own in labelled_maps("first maps")))
        found = [
            region
            for at, own in labelled_maps("second maps")
            for kind in present[at].nonzero()[:, 0].tolist()
            for region in regions_of(at, kind, own[kind])
        ]
        self._teach_voter(detector, Lessons(found, patches), progress)
        self._calibrate(detector, images, named)
        return detector.eval()

    def boxes(self, detector: PatchDetector, images: pd.DataFrame) -> pd.DataFrame:
        """Return DETECTED_BOXES with one box for each label, given the IMAGES."""
        names = positives(self.labels).groupby("image")["class_name"].agg(set)

        def locate(image: str, picture: ReadPicture) -> Found:
            present = torch.tensor([name in names[image] for name in self.classes])
            return detector.locate(arrays_of(self.stored, image), picture, present)

        return boxes_table(images[images["image"].isin(names.index)], self.classes, locate)

    def _sample(self) -> list[str]:
        """The classes take turns to name an image, and so do the images with none."""
        images = pd.DataFrame({"image": sorted(self.stored["looks"])})
        rows = images.merge(positives(self.labels), how="left").sample(
            frac=1, random_state=self.seed
        )
        turns = rows.assign(turn=rows.groupby("class_name", dropna=False).cumcount())
        first = turns.sort_values("turn", kind="stable")["image"].drop_duplicates()
        return sorted(first[: self.method.most_pictures])

    def _flags(self, labels: pd.DataFrame, images: list[str]) -> Tensor:
        """Flag [images, classes] the classes that the labels name in each image."""
        named = pd.MultiIndex.from_frame(labels[LABEL_KEY])
        flags = pd.MultiIndex.from_product([images, self.classes]).isin(named)
        return torch.tensor(flags).view(len(images), -1)

    def _new_detector(self, images: list[str], wanted: pd.DataFrame) -> PatchDetector:
        looks, names = self.stored["looks"], self.features.names
        mean = np.mean([looks[image].mean((0, 1), dtype=np.float32) for image in images], axis=0)
        words = word_vectors(names, words_for(self.classes)) if names else torch.empty(0, 0)
        detector = PatchDetector(
            self.classes, dict(self.features), len(mean), words.shape, self.method.closer_looks
        )
        counts = wanted["class_name"].value_counts().reindex(self.classes, fill_value=0).to_numpy()
        worth = self.method.name_worth
        detector.maps.mean, detector.maps.words = torch.tensor(mean), words
        detector.maps.name_shares = worth / torch.tensor(worth + counts).float().clamp(min=1e-6)
        return detector.to(self.device)

    def _calibrate(self, detector: PatchDetector, images: list[str], named: Tensor) -> None:
        confidences, chosen = [], []
        for at in range(0, len(images), ceil(len(images) / CALIBRATING_PICTURES)):
            _, own, kinds = detector.glance(arrays_of(self.stored, images[at]))
            is_first = ~torch.tensor(pd.Index(kinds.numpy()).duplicated())
            confidences.append(own)
            chosen.append(named[at, kinds] & is_first)
        detector.calibration.fit(torch.cat(confidences), torch.cat(chosen))

    def _teach_voter(
        self, detector: PatchDetector, lessons: Lessons, progress: Path | None
    ) -> None:
        voter = detector.voter
        schedule = Schedule(
            len(lessons), PICTURES_PER_STEP, self.method.epochs, "cosine", self.seed
        )
        schedule = schedule.lasting(LEAST_STEPS)

        def losses_at(step: int) -> Losses:
            with torch.autocast(self.device.type, torch.bfloat16, detector.features.uses_bfloat16):
                return {"total": lessons.loss(voter, schedule.chosen(step), schedule.seed(step))}

        stepper = Stepper(voter, [(voter.parameters(), LEARNING_RATE)], WEIGHT_DECAY)
        fit(stepper, schedule, losses_at, lambda _: "Check the patches' model.", progress)
