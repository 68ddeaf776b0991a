"""From corrections, which are boxes, to flags on the candidates of one detector."""

import logging
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from boxless.core.boxes import BOXES
from boxless.core.errors import some_of
from boxless.core.text import letters
from boxless.grounding.candidates import CLASS_KEY
from boxless.metrics.matching import MIN_IOU, pair_overlaps, several_subjects
from boxless.scene_graphs.labels.decision import leading_subjects
from boxless.storage.csv_files import read_result_csv, write_csv
from boxless.tables import EVIDENCE, FRAME_KEY, LABEL_KEY, PAIR_KEY, among, on_frames
from boxless.vocabulary import Vocabulary

logger = logging.getLogger(__name__)

LISTED = ["row", *CLASS_KEY, "verdict", "effect", "labels", "subject", "object", "iou"]
SAME_PAIR_IOU = 0.9  # a row has the very boxes of such a pair, however a sheet rounds them

Pair = tuple[int, int]
Claims = Mapping[tuple[int, Pair], tuple[bool, float]]  # a label's claim to a pair; more is better


class Effect(StrEnum):
    PINNED = "pinned"
    ADDED = "added"
    RULED_OUT = "ruled_out"
    EMPTIED = "label_emptied"
    NO_CANDIDATE = "no_candidate"
    NO_LABEL = "no_label"
    OVERRULED = "overruled"


FITTING = [Effect.PINNED, Effect.ADDED, Effect.RULED_OUT]
ACTING = [*FITTING, Effect.EMPTIED]
IN_WORDS = {
    Effect.PINNED: "pins its pair",
    Effect.ADDED: "adds its pair, which the detector missed",
    Effect.RULED_OUT: "rules its pair out",
    Effect.EMPTIED: "lies outside the picture or has none, so its label takes nothing",
    Effect.NO_CANDIDATE: "fits no candidate, and changes nothing",
    Effect.NO_LABEL: "names no training label: check its video, frame and classes",
    Effect.OVERRULED: "is overruled by a later row, or by one that fits the pair better",
}


class Applied(NamedTuple):
    evidence: pd.DataFrame  # with CORRECTION_FLAGS, if there is any correction
    rows: pd.DataFrame  # LISTED: what each correction did, to which `labels` and which pair


@dataclass
class _Correction:
    row: int
    right: bool
    pair: Pair | None
    iou: float
    labels: list[int] = field(default_factory=list)  # that it may mean, and in the end that it does
    effect: Effect | None = None


def apply_corrections(
    corrections: pd.DataFrame,
    evidence: pd.DataFrame,
    pairs: pd.DataFrame,
    weak_labels: pd.DataFrame,
    vocabulary: Vocabulary,
) -> Applied:
    """The `pairs` include the added ones, which have no evidence until a correction pins them.

    The answers of a review are left out. No threshold bears on the result.
    """
    corrections = corrections[~corrections.review].reset_index(drop=True)
    if corrections.empty:
        return Applied(evidence, pd.DataFrame(columns=LISTED))
    rows = corrections.join(best_fits(corrections, pairs, vocabulary))
    rows["repeated"] = rows.duplicated([*CLASS_KEY, "predicates", *BOXES], keep="last")
    labels, claims = _labels_by_classes(weak_labels, rows), _claims(on_frames(evidence, rows))
    done, groups = [], defaultdict(list)
    row: Any
    for row in rows.itertuples():
        key = tuple(getattr(row, name) for name in CLASS_KEY)
        pair = None if pd.isna(row.subject) else (int(row.subject), int(row.object))
        own = _Correction(row.row, row.verdict == "right", pair, row.iou)
        own.labels = _meant(row.predicates, labels[key])
        done.append(own)
        if own.labels and not row.repeated:
            groups[key].append(own)
        else:
            own.effect = Effect.OVERRULED if own.labels else Effect.NO_LABEL
    for key, group in groups.items():
        _settle(group, claims[key[: len(FRAME_KEY)]])
    meant = pd.Series([c.labels for c in done], rows.index, object)
    rows = rows.assign(effect=[str(c.effect) for c in done], labels=meant)
    rows = rows[LISTED].astype({"subject": "Int32", "object": "Int32"})
    return Applied(_flagged(evidence, rows), rows)


def best_fits(
    rows: pd.DataFrame, pairs: pd.DataFrame, vocabulary: Vocabulary, least: float = MIN_IOU
) -> pd.DataFrame:
    """Give `subject`, `object` and `iou` of the pair that each row overlaps most, by position.

    Overlap is as between a match and the truth. Rows with less than `least` are absent.
    """
    links = pair_overlaps(pairs, rows, check_subject=several_subjects(vocabulary), inclusive=True)
    found = pairs.iloc[links["pair"]].assign(iou=links["iou"].array).set_index(links["truth"])
    same_class = found.subject_class.to_numpy() == rows.subject_class.to_numpy()[found.index]
    found = found[same_class & (found.iou >= least)]
    # Pairs that share their worse box tie, so the other box decides.
    gaps = abs(found[BOXES].to_numpy() - rows.iloc[found.index][BOXES].to_numpy())
    found = found.assign(gap=gaps.sum(axis=1))
    found = found.sort_values(["iou", "gap"], ascending=[False, True])
    return found.loc[~found.index.duplicated(), ["subject", "object", "iou"]]


def warn_of_misfits(rows: pd.DataFrame) -> None:
    for effect, own in rows[~rows.effect.isin(FITTING)].groupby("effect"):
        words = IN_WORDS[Effect(str(effect))]
        logger.warning("Corrections, row %s: it %s.", some_of(map(str, own.row)), words)


def write_listing(rows: pd.DataFrame, path: Path) -> None:
    """Write `Applied.rows`, which say what became of each correction."""
    write_csv(rows.assign(labels=[" ".join(map(str, own)) for own in rows["labels"]]), path)


def counted(effects: "pd.Series[str]") -> dict[str, int]:
    """Count the used and unused corrections. With none, a table gains no columns."""
    used = int(effects.isin(ACTING).sum())
    return {"corrections": used, "corrections_unused": len(effects) - used} if len(effects) else {}


def counted_in(listings: Sequence[Path]) -> dict[str, int]:
    """`listings` has one file, or none."""
    return counted(read_result_csv(listings[0]).effect) if listings else {}


def _labels_by_classes(
    weak_labels: pd.DataFrame, rows: pd.DataFrame
) -> dict[tuple[Any, ...], dict[int, set[str]]]:
    """Gather the predicates of each label, under its CLASS_KEY."""
    found: dict[tuple[Any, ...], dict[int, set[str]]] = defaultdict(dict)
    labels = on_frames(weak_labels, rows)[[*CLASS_KEY, "label", "predicates"]]
    for *key, label, predicates in labels.itertuples(index=False):
        found[tuple(key)][label] = _words(";".join(predicates))
    return found


def _words(predicates: str) -> set[str]:
    return set(map(letters, re.split("[,;|]", predicates))) - {""}


def _meant(predicates: str, labels: Mapping[int, set[str]]) -> list[int]:
    """Find the labels with these very predicates, or else with some of them, or else all."""
    words = _words(predicates)
    same = [label for label, own in labels.items() if own == words]
    return same or [label for label, own in labels.items() if own & words] or list(labels)


def _claims(evidence: pd.DataFrame) -> dict[tuple[Any, ...], Claims]:
    """Gather each frame's claims. Twin labels score alike, and differ only in their subject."""
    _, own = leading_subjects(evidence.assign(ruled_out=False))
    rows = evidence[[*PAIR_KEY, "label"]].assign(own=own, score=evidence.score.fillna(0))
    claims: dict[tuple[Any, ...], Any] = defaultdict(dict)
    for video, frame, subject, object_, label, *claim in rows.itertuples(index=False):
        claims[video, frame][label, (subject, object_)] = tuple(claim)
    return claims


def _settle(group: list[_Correction], claims: Claims) -> None:
    """Give each correction of one frame and one pair of classes its effect and its labels."""
    rights, wrongs = ([c for c in group if c.pair and c.right == side] for side in (True, False))
    for right in rights:
        for wrong in (c for c in wrongs if c.pair == right.pair):
            if left := [label for label in right.labels if label not in wrong.labels]:
                right.labels = left
            else:
                min(right, wrong, key=lambda c: (c.iou, c.row)).effect = Effect.OVERRULED
    pins = _pin([c for c in rights if not c.effect], claims)

    free = {label for c in group for label in c.labels} - {label for label, _ in pins}
    for each in sorted((c for c in group if not c.effect), key=lambda c: len(c.labels)):
        if each.pair:
            each.effect = Effect.RULED_OUT
        elif each.right and (options := free.intersection(each.labels)):
            weakest = min(options, key=lambda label: (_best_score(label, claims), -label))
            each.effect, each.labels = Effect.EMPTIED, [weakest]
            free.remove(weakest)
        else:
            each.effect = Effect.NO_CANDIDATE


def _pin(rights: list[_Correction], claims: Claims) -> set[tuple[int, Pair]]:
    """Pin the strongest claims first. A label gets a second pair only if no other is free."""

    def claim(label: int, pair: Pair) -> tuple[bool, float]:
        # The label that the matcher is least sure of is the likeliest to have lacked its pair.
        return claims.get((label, pair)) or (False, -1 - _best_score(label, claims))

    offers = [(c, label, c.pair) for c in rights for label in c.labels if c.pair]
    offers.sort(key=lambda offer: (-len(offer[0].labels), claim(*offer[1:])), reverse=True)
    pins: set[tuple[int, Pair]] = set()
    for may_share in (False, True):
        for each, label, pair in offers:
            if each.effect:
                continue
            holders = [other for other in each.labels if (other, pair) in pins]
            if holders or may_share or all(label != other for other, _ in pins):
                each.effect = Effect.PINNED if (label, pair) in claims else Effect.ADDED
                each.labels = holders[:1] or [label]
                pins.add((each.labels[0], pair))
    return pins


def _best_score(label: int, claims: Claims) -> float:
    return max((score for (own, _), (_, score) in claims.items() if own == label), default=0)


def _flagged(evidence: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    each = rows[rows.effect.isin(ACTING)].explode("labels")
    each = each.assign(label=each["labels"].astype("int32"))
    candidate = [*PAIR_KEY, "label"]
    added = each.loc[each.effect == Effect.ADDED, candidate].drop_duplicates()
    evidence = EVIDENCE.concat([evidence, added.reindex(columns=EVIDENCE.columns)])
    return evidence.assign(
        added=among(evidence, added, candidate),
        pinned=among(evidence, each[each.effect.isin([Effect.PINNED, Effect.ADDED])], candidate),
        ruled_out=among(evidence, each[each.effect == Effect.RULED_OUT], candidate),
        settled=among(evidence, each[each.effect != Effect.RULED_OUT], LABEL_KEY),
    )
