"""The check before GPU-days are spent: are proposals and matches like the published ones?"""

from math import nan

import pandas as pd

from boxless.reports.published import (
    BY_CLASS,
    PROPOSALS_PER_FRAME,
    STUDENT_VIDEOS,
    TRAINING_VIDEOS,
    WITH_RAM,
)
from boxless.tables import on_frames

# As a share of the published figure. Chance alone moves a precision of 0.4 on 600 matches by 5%.
WIDE_GAP = 0.15

DETECTOR = "Check the checkpoint, its label map, score_threshold and the synonyms or class_map."
CLASSES = "Check the synonyms or class_map: proposal_quality.csv shows the classes that are missed."
GROUNDING = "Mend any gap by class first; then check the matcher's model, ram.tau_r and ram.tau_gs."
PROPAGATION = "Mend the gaps above first; training_exclusions.parquet says why frames were lost."


def parity(
    detections: pd.DataFrame,
    frames: pd.DataFrame,
    label_quality: pd.DataFrame,
    training_pairs: pd.DataFrame,
) -> pd.DataFrame:
    """Return `figure`, `ours`, `published`, `gap`, `wide` and, where it is wide, a `hint`.

    `label_quality` has the row of class matching first, then the matcher's. A figure that could
    not be measured counts as wide.
    """
    training = frames[frames["split"] == "train"]  # where the paper counts its proposals
    proposals = _ratio(len(on_frames(detections, training)), len(training))
    by_class, matched = label_quality.iloc[0], label_quality.iloc[-1]
    kept = _ratio(matched["matches"], by_class["matches"])
    matcher = matched["matcher"]
    rows = [("proposals a frame", proposals, PROPOSALS_PER_FRAME, DETECTOR)]
    compared = [("by class", by_class, BY_CLASS, CLASSES)]
    compared.append((f"with RAM ({matcher})", matched, WITH_RAM, GROUNDING))
    for how, ours, paper, hint in compared:
        rows.append((f"precision {how}", ours["precision"], paper.precision, hint))
        rows.append((f"recall {how}", ours["recall_published"], paper.recall_published, hint))
    published_kept = WITH_RAM.matches / BY_CLASS.matches
    rows.append((f"share of matches kept by RAM ({matcher})", kept, published_kept, GROUNDING))
    # In proportion, so that a trial on some of the videos can be compared too.
    expected = STUDENT_VIDEOS * training["video"].nunique() / TRAINING_VIDEOS
    figure = f"videos that the student trains on ({STUDENT_VIDEOS:,} of {TRAINING_VIDEOS:,})"
    rows.append((figure, training_pairs["video"].nunique(), expected, PROPAGATION))

    table = pd.DataFrame(rows, columns=["figure", "ours", "published", "hint"])
    gap = table["ours"] - table["published"]
    wide = ~(gap.abs() <= WIDE_GAP * table["published"])
    hints = table.pop("hint").mask(gap.isna(), "Not measured: it needs matches and true boxes.")
    return table.assign(gap=gap, wide=wide, hint=hints.where(wide))


def _ratio(count: float, total: float) -> float:
    return count / total if total else nan
