"""The layout matcher: learn from box-free labels alone which candidate a triplet means.

A label's candidates form a bag, of which at least one is real. A small scorer is trained until
the best of each bag outranks random pairs shown with the same predicates.
"""

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from boxless.core.boxes import subject_boxes
from boxless.grounding.candidates import CLASS_KEY, class_evidence
from boxless.grounding.pair_layout import LAYOUT_FEATURES, layout_features
from boxless.grounding.settings import LayoutSettings
from boxless.tables import LABEL_KEY, pair_confidences
from boxless.training.loop import Losses, Stepper, fit
from boxless.training.schedule import Schedule
from boxless.vocabulary import Vocabulary

RANDOM_PAIRS_PER_BAG = 8
LEAST_CONFIDENCE = 1e-4


class LayoutScorer(nn.Module):
    def __init__(self, predicates: int, width: int) -> None:
        super().__init__()
        self.layout = nn.Linear(LAYOUT_FEATURES, width)
        self.predicates = nn.Linear(predicates, width, bias=False)
        verdict = nn.Linear(width, 1)
        nn.init.zeros_(verdict.weight)  # every candidate starts level
        self.head = nn.Sequential(nn.GELU(), nn.Linear(width, width), nn.GELU(), verdict)

    def forward(self, layouts: Tensor, predicates: Tensor) -> Tensor:
        """Return logits [N] of layouts [N, LAYOUT_FEATURES] under flags [N, predicates]."""
        return self.head(self.layout(layouts) + self.predicates(predicates))[:, 0]


def layout_evidence(
    candidates: pd.DataFrame, pairs: pd.DataFrame, vocabulary: Vocabulary, settings: LayoutSettings
) -> pd.DataFrame:
    """Score `candidates`, which run label after label, against a background of `pairs`."""
    evidence = class_evidence(candidates)
    if candidates.empty:
        return evidence
    layouts = torch.from_numpy(layout_features(candidates))
    predicates = torch.from_numpy(vocabulary.multi_hot(candidates.predicates.tolist())).float()
    bags = torch.tensor(candidates.groupby(LABEL_KEY, sort=False).ngroup().to_numpy())
    scorer = _fit(layouts, predicates, bags, torch.from_numpy(layout_features(pairs)), settings)
    with torch.no_grad():
        logits = scorer(layouts, predicates) + _prominence(candidates, settings)
    return evidence.assign(
        reliability=_reliability(candidates, logits), score=logits.sigmoid().numpy()
    )


def _fit(
    layouts: Tensor, predicates: Tensor, bags: Tensor, background: Tensor, settings: LayoutSettings
) -> LayoutScorer:
    torch.manual_seed(settings.seed)
    scorer = LayoutScorer(predicates.shape[1], settings.width)
    all_sizes = bags.bincount()

    def losses_at(step: int) -> Losses:
        drawn = torch.randperm(len(all_sizes))[: settings.bags_per_step].sort().values
        rows, sizes = torch.isin(bags, drawn), all_sizes[drawn]
        best = _soft_maxima(scorer(layouts[rows], predicates[rows]), sizes)

        wording = predicates[rows][sizes.cumsum(0) - 1].repeat(RANDOM_PAIRS_PER_BAG, 1)
        random = scorer(background[torch.randint(len(background), (len(wording),))], wording)

        return {"total": F.softplus(-best).mean() + F.softplus(random).mean()}

    stepper = Stepper(
        scorer, [(scorer.parameters(), settings.learning_rate)], settings.weight_decay
    )
    schedule = Schedule(settings.steps, 1, 1, "cosine")
    fit(stepper, schedule, losses_at, lambda _: "Lower the layout matcher's learning_rate.")
    return scorer


def _prominence(candidates: pd.DataFrame, settings: LayoutSettings) -> Tensor:
    """Return penalties [N] of at most 0: people label what is clearly seen, and who is in front.

    Confidence counts against the best of its object class, since detectors doubt whole classes.
    """
    subjects = subject_boxes(candidates)
    confidence = pair_confidences(candidates).astype(np.float32)
    logs = candidates.assign(
        confidence=np.log(confidence.clip(min=LEAST_CONFIDENCE)),
        size=np.log((subjects[:, 2:] - subjects[:, :2]).clip(min=1).prod(1)),
    )
    doubt = logs.groupby("object_class")["confidence"].transform("max") - logs["confidence"]
    smallness = logs.groupby(LABEL_KEY)["size"].transform("max") - logs["size"]
    penalties = settings.confidence_weight * doubt + settings.size_weight * smallness
    return -torch.tensor(penalties.to_numpy(np.float32))


def _soft_maxima(logits: Tensor, sizes: Tensor) -> Tensor:
    """Take each bag's log-sum-exp. A hard maximum would lock on to its first, random choice."""
    peaks = torch.segment_reduce(logits.detach(), "max", lengths=sizes)
    odds = (logits - peaks.repeat_interleave(sizes)).exp()
    return peaks + torch.segment_reduce(odds, "sum", lengths=sizes).log()


def _reliability(candidates: pd.DataFrame, logits: Tensor) -> pd.Series:
    """Return the share of a bag's odds that its best candidates hold.

    A frame with k labels of the same classes has k real pairs in the bag, so the best k count.
    """
    bag = candidates.groupby(LABEL_KEY).ngroup()
    odds = pd.Series(np.exp(logits.double().numpy()), index=candidates.index)
    real_pairs = candidates.groupby(CLASS_KEY).label.transform("nunique")
    leading = odds.groupby(bag).rank(method="first", ascending=False) <= real_pairs
    return (odds * leading).groupby(bag).transform("sum") / odds.groupby(bag).transform("sum")
