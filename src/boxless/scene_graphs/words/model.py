"""What the words say of each pair, and how far a trained network may correct them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import starmap
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import PositiveFloat
from scipy.special import expit

from boxless.core.boxes import Floats, distances, object_boxes, subject_boxes
from boxless.core.settings import Fraction, Section
from boxless.detection.frame_proposals import FrameProposals
from boxless.grounding.candidates import PAIR_CLASSES
from boxless.scene_graphs.prediction import RELEASE
from boxless.scene_graphs.settings import WordsSettings
from boxless.scene_graphs.words.sentences import SENTENCES, questions_of
from boxless.scene_graphs.words.views import fits_of, with_views
from boxless.storage.documents import read_document, write_document
from boxless.tables import PAIR_KEY, PREDICTIONS, TRIPLET_KEY
from boxless.vocabulary import Vocabulary

FORMAT_VERSION = 1
UNASKED = -1
WORDS, SENTENCES_FILE, VOCABULARY = "words.json", "sentences.parquet", "vocabulary.json"


class Correction(Section):
    """Videos that were held out of a network's training decide these."""

    # From 0, where the words stand as they are, to 1, where the network takes their place.
    affinity_share: Fraction
    shares: dict[str, Fraction]  # of the probability, by predicate
    thresholds: dict[str, PositiveFloat]  # at which an event starts, by predicate

    def applied(self, said: pd.DataFrame, learned: pd.DataFrame) -> pd.DataFrame:
        """Move the words' PREDICTIONS towards the network's, which are of the same pairs."""
        if said.empty:
            return said
        shares, share = np.array([*self.shares.values()], np.float32), self.affinity_share
        ours, theirs = (np.stack(each["probabilities"].tolist()) for each in (said, learned))
        probabilities = np.where(ours > 0, ours ** (1 - shares) * theirs**shares, 0)
        affinities = said["affinity"] ** (1 - share)
        affinities *= learned["affinity"].fillna(1).to_numpy() ** share
        return said.assign(probabilities=list(probabilities), affinity=affinities)


@dataclass(frozen=True, eq=False)
class WordsModel:
    settings: WordsSettings
    vocabulary: Vocabulary
    sentences: pd.DataFrame  # SENTENCES, which are empty if the settings name no model
    correction: Correction | None = None

    def write(self, folder: Path) -> None:
        """Add its files to a model's folder."""
        correction = self.correction and self.correction.model_dump()
        content = {"settings": self.settings.model_dump(), "correction": correction}
        write_document(content, folder / WORDS, FORMAT_VERSION)
        SENTENCES.write(self.sentences, folder / SENTENCES_FILE)
        self.vocabulary.write(folder / VOCABULARY)

    @classmethod
    def read(cls, folder: Path) -> Self:
        content, place = read_document(folder / WORDS, FORMAT_VERSION), str(folder / WORDS)
        correction = content.get("correction")
        return cls(
            WordsSettings.checked(content.get("settings"), place),
            Vocabulary.read(folder / VOCABULARY),
            SENTENCES.read(folder / SENTENCES_FILE),
            Correction.checked(correction, place) if correction else None,
        )

    @property
    def gives_drafts(self) -> bool:
        """It has listed questions, and no label has said at which score each of them holds."""
        return bool(self.vocabulary.triplets) and not self.correction

    @property
    def floors(self) -> Floats:
        """A triplet that scores above its predicate's floor [predicates] may be in an event."""
        if self.gives_drafts:
            return np.zeros(len(self.vocabulary.predicates))
        own = self.correction.thresholds if self.correction else {}
        return RELEASE * np.array([own.get(name, np.inf) for name in self.vocabulary.predicates])

    def predict(self, pairs: pd.DataFrame, views: Iterable[FrameProposals]) -> pd.DataFrame:
        """Make PREDICTIONS for some pairs of one video, given its views `with_neighbours`.

        With a correction, the pairs must be the network's PREDICTIONS.
        """
        settings, (places, questions) = self.settings, self._asked
        asked = np.full((len(pairs), len(self.vocabulary.predicates)), UNASKED)
        rows_of: Any = pairs.groupby(PAIR_CLASSES).indices
        for classes, rows in rows_of.items():
            asked[rows] = places.get(classes, UNASKED)
        fits, subjects = np.zeros(asked.shape, np.float32), subject_boxes(pairs)
        rows_of = pairs.groupby("frame").indices
        for frame in (each for each in views if each.frame in rows_of):
            rows = rows_of[frame.frame]
            to_all = fits_of(subjects[rows], frame, questions)
            fits[rows] = np.take_along_axis(to_all, asked[rows], 1)
        probabilities = np.where(asked == UNASKED, 0, expit(fits + settings.offset))
        for group, own in self.vocabulary.group_columns:
            if group.exclusive:
                probabilities[:, own] /= probabilities[:, own].sum(1, keepdims=True).clip(min=1e-30)
        gaps = distances(subjects, object_boxes(pairs))
        said = pairs.assign(
            probabilities=list(probabilities), affinity=(1 + gaps) ** -settings.distance_weight
        )
        return self.correction.applied(said, pairs) if self.correction else said

    def predict_stored(
        self, pairs: pd.DataFrame, shards: Sequence[Path], frames: pd.DataFrame
    ) -> pd.DataFrame:
        """This is `predict` for many videos, whose FRAMES have a `shot` and views in `shards`."""
        parts = starmap(self.predict, with_views(pairs, shards, frames))
        return PREDICTIONS.concat(parts).sort_values(PAIR_KEY, ignore_index=True)

    @cached_property
    def _asked(self) -> tuple[dict[object, NDArray[np.int64]], Floats]:
        """Each pair of classes has its predicates' places among the questions [Q, D].

        The questions' vectors are multiplied by the slope.
        """
        predicates, sentences = self.vocabulary.predicates, self.sentences
        if not self.settings.model:
            sentences = pd.DataFrame(questions_of(self.vocabulary), columns=TRIPLET_KEY)
        places: dict[object, NDArray[np.int64]] = {}
        for place, (subject, predicate, object_) in enumerate(sentences[TRIPLET_KEY].to_numpy()):
            own = places.setdefault((subject, object_), np.full(len(predicates), UNASKED))
            own[predicates.index(predicate)] = place
        return places, self.settings.slope * np.array(self.sentences["vector"].tolist(), np.float32)
