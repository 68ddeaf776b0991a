"""Pseudo-labelled pairs, grouped into clips and served in batches. A long video is many clips."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from boxless.core.boxes import Flags
from boxless.core.errors import BoxlessError
from boxless.detection.cache import ProposalCache
from boxless.scene_graphs.models.batch import PairBatch, Rows, cached_pairs
from boxless.scene_graphs.models.windows import windows
from boxless.tables import FRAME_KEY, PAIR_KEY, frame_positions
from boxless.vocabulary import Vocabulary


class PseudoLabels(NamedTuple):
    """The labels of a batch's N pairs stay on the host."""

    positive: Tensor  # [N] flags
    predicates: Tensor  # [N, predicates] of 0 and 1
    trust: Tensor  # [N]: α, the weight of `positive` against the teacher's affinity
    propagated: Tensor  # [N] flags: the pair is not on a labelled frame
    rejected: Tensor  # [N, predicates] flags: the predicate is known not to hold


class TrainingClips:
    def __init__(
        self,
        training_pairs: pd.DataFrame,
        cache: ProposalCache,
        vocabulary: Vocabulary,
        *,
        negatives_per_frame: int | None,
        single_frames: bool,
        clips_per_step: int = 1,
    ) -> None:
        """`negatives_per_frame` is 0 for the positives alone, and None for every pair.

        If the pairs have a `shot`, no clip crosses a cut.
        """
        if not training_pairs.positive.any():
            raise BoxlessError(
                "No label was matched to a detected pair, so there is nothing to learn from. "
                "decisions.parquet, beside the partition, gives each label's reason: add synonyms "
                "for no_candidate, and lower ram.tau_r or ram.tau_gs for abstained or rejected."
            )
        used = training_pairs[_is_stated(training_pairs) | (negatives_per_frame != 0)]
        used = used.assign(position=used.position.fillna(frame_positions(used)))  # none in format 1
        used = _restarted_at_cuts(used) if "shot" in used else used.assign(shot=0)
        self._source = cached_pairs(cache, used, PAIR_KEY, vocabulary)
        table = self._source.pairs
        groups = table.groupby(FRAME_KEY if single_frames else ["video", "shot"]).indices
        self._videos, self._frames = table.video.array, table.frame.to_numpy()
        positive, counted = table.positive.to_numpy(), _as_many_as_drawn(table, negatives_per_frame)
        is_all_related = table.groupby(FRAME_KEY).positive.any().all()
        at_once = clips_per_step if is_all_related else 2 * clips_per_step
        clips = [
            window.rows
            for rows in map(np.asarray, groups.values())
            for window in windows(rows, self._frames[rows], counted[rows], at_once)
        ]
        # Every loss needs a positive, so a clip with none only ever joins the step of another.
        self._clips = [rows for rows in clips if positive[rows].any()]
        self._idle_clips = [rows for rows in clips if not positive[rows].any()]
        self.single_frames, self._negatives_per_frame = single_frames, negatives_per_frame
        self._is_stated, denied = _is_stated(table), table.rejected.notna().to_numpy()
        rejected = np.zeros((len(table), len(vocabulary.predicates)), bool)
        rejected[denied] = vocabulary.multi_hot(table.rejected[denied].tolist())
        rejected[_is_idle_subject(table)] = True
        self._labels = PseudoLabels(
            positive=torch.tensor(positive),
            predicates=torch.tensor(vocabulary.multi_hot(table.predicates.tolist())).float(),
            trust=torch.tensor(table.trust.to_numpy(np.float32)),
            propagated=torch.tensor(table.offset.to_numpy() != 0),
            rejected=torch.from_numpy(rejected),
        )

    def __len__(self) -> int:
        return len(self._clips)

    @property
    def matched(self) -> pd.DataFrame:
        """These are the labelled frames' positives, with PAIRS' columns and `predicates`."""
        return self._source.pairs[(self._labels.positive & ~self._labels.propagated).numpy()]

    def videos(self, indices: Sequence[int]) -> list[str]:
        return [self._videos[self._clips[index][0]] for index in indices]

    def batch(
        self, indices: Sequence[int], device: torch.device, seed: int = 0
    ) -> tuple[PairBatch, PseudoLabels]:
        random = np.random.default_rng(seed)
        chosen = [self._clips[index] for index in indices] + self._idle(len(indices), random)
        clips = [self._thinned(rows, random) for rows in chosen]
        rows = torch.from_numpy(np.concatenate(clips))
        labels = PseudoLabels._make(column[rows] for column in self._labels)
        return self._source.batch(clips, device), labels

    def _idle(self, most: int, random: np.random.Generator) -> list[Rows]:
        """Draw up to `most` clips with no positive, so that each comes about once an epoch."""
        if not self._idle_clips:
            return []
        places = random.choice(max(len(self._idle_clips), len(self._clips)), most)
        return [self._idle_clips[place] for place in places if place < len(self._idle_clips)]

    def _thinned(self, rows: Rows, random: np.random.Generator) -> Rows:
        """Keep all of a clip's pairs that teach predicates, and a few of each frame's others."""
        if not self._negatives_per_frame:
            return rows
        is_stated = self._is_stated[rows]
        negatives = random.permutation(rows[~is_stated])
        negatives = negatives[self._frames[negatives].argsort(kind="stable")]
        frames = self._frames[negatives]
        rank = np.arange(len(frames)) - frames.searchsorted(frames)
        return np.union1d(rows[is_stated], negatives[rank < self._negatives_per_frame])


def _restarted_at_cuts(pairs: pd.DataFrame) -> pd.DataFrame:
    """Positions count from 0 again after a cut, so that the model expects no earlier frame."""
    firsts = pairs.groupby(["video", "shot"]).position.transform("min")
    return pairs.assign(position=pairs.position - firsts.where(pairs.shot > 0, 0))


def _as_many_as_drawn(pairs: pd.DataFrame, negatives_per_frame: int | None) -> Flags:
    """The flags [N] mark as many pairs of each frame as a step takes of it."""
    is_stated = _is_stated(pairs)
    rank = pairs.assign(stated=is_stated).groupby([*FRAME_KEY, "stated"]).cumcount().to_numpy()
    return is_stated | (rank < (negatives_per_frame or len(pairs)))


def _is_stated(pairs: pd.DataFrame) -> Flags:
    """The flags [N] mark the pairs that teach predicates, which every step takes."""
    return (pairs.positive | pairs.rejected.notna()).to_numpy(bool) | _is_idle_subject(pairs)


def _is_idle_subject(pairs: pd.DataFrame) -> Flags:
    """The flags [N] mark each subject alone that is known to do none of its actions.

    Affinity would hardly learn that, since it is one negative among all its pairs with objects.
    """
    return ((pairs.subject == pairs.object) & ~pairs.positive & (pairs.trust > 0)).to_numpy(bool)
