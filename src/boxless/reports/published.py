"""The figures of "Revisiting Weakly-Supervised Video Scene Graph Generation via Pair Affinity
Learning" (PAWS, ECCV 2026) on Action Genome, each with the experiment that answers it."""

from typing import NamedTuple

# The order of a row's recalls.
PROTOCOLS = [(constraint, k) for constraint in ("with", "no") for k in (10, 20, 50)]

PROPOSALS_PER_FRAME = 15.15
TRAINING_VIDEOS, STUDENT_VIDEOS = 7_464, 4_786  # the second: those that propagation leaves
VIDEOS = {"train": TRAINING_VIDEOS, "test": 1_737}


class RecallRow(NamedTuple):
    method: str
    experiment: str | None  # None: boxless cannot make it
    recalls: tuple[float | None, ...]
    affinity: bool | None = None  # None: used wherever the model has it


class LabelRow(NamedTuple):
    detections: str
    matcher: str
    matches: int
    true_positives: int
    precision: float
    recall_published: float
    f1_published: float


_BASELINE = (15.39, 21.44, 26.24, 15.83, 22.83, 31.74)
_FULL = (22.24, 26.48, 28.00, 23.20, 30.24, 37.47)

# † marks the paper's own reruns of TRKT's code.
MAIN = [
    RecallRow("RLIPv2, zero-shot", "words", (5.06, 8.37, 10.05, 5.98, 14.60, 21.42)),
    RecallRow(
        "STTran, supervised", "sttran_supervised", (25.20, 34.10, 37.00, 24.60, 36.20, 48.80)
    ),
    RecallRow("STTran, PLA", "sttran_baseline", _BASELINE),
    RecallRow("STTran, PLA + PAWS", "sttran_full", _FULL),
    RecallRow("STTran, TRKT", None, (17.56, 22.33, 27.45, 18.76, 24.49, 33.92)),
    RecallRow("STTran, TRKT†", "trkt_sttran_baseline", (15.11, 20.63, 26.02, 15.73, 22.64, 31.23)),
    RecallRow(
        "STTran, TRKT† + PAWS", "trkt_sttran_full", (19.63, 24.29, 27.55, 21.13, 27.95, 35.89)
    ),
    RecallRow(
        "DSG-DETR, supervised", "dsgdetr_supervised", (30.30, 34.80, 36.10, 32.10, 40.90, 48.30)
    ),
    RecallRow("DSG-DETR, PLA", "dsgdetr_baseline", (15.47, 21.33, 25.86, 15.66, 22.71, 31.90)),
    RecallRow("DSG-DETR, PLA + PAWS", "dsgdetr_full", (21.88, 25.92, 27.41, 23.13, 30.34, 37.51)),
    RecallRow(
        "DSG-DETR, TRKT†", "trkt_dsgdetr_baseline", (15.23, 20.10, 25.92, 15.60, 22.09, 31.18)
    ),
    RecallRow(
        "DSG-DETR, TRKT† + PAWS", "trkt_dsgdetr_full", (19.32, 24.81, 27.86, 21.08, 28.14, 35.96)
    ),
]

ABLATION = [
    RecallRow("(a) PLA", "sttran_baseline", _BASELINE),
    RecallRow("(b) PALS", "sttran_pals", (19.79, 24.00, 26.34, 21.03, 26.94, 33.63)),
    RecallRow("(c) PALS + PAM", "sttran_pals_pam", (20.22, 24.48, 26.83, 21.63, 27.84, 34.73)),
    RecallRow("(d) RAM", "sttran_ram", (15.90, 21.87, 26.63, 16.46, 23.33, 32.36)),
    RecallRow("(e) RAM + PALS", "sttran_ram_pals", (22.14, 25.74, 27.07, 23.12, 29.94, 36.35)),
    RecallRow("(f) RAM + PALS + PAM", "sttran_full", _FULL),
]

AFFINITY = [
    RecallRow("Affinity off", "sttran_full", (17.08, None, None, 16.26, None, None), False),
    RecallRow("Affinity on", "sttran_full", _FULL, True),
]

BY_CLASS = LabelRow("PLA", "class", 16_137, 6_480, 0.4016, 0.4423, 0.4209)
WITH_RAM = LabelRow("PLA", "groundingdino", 8_067, 5_853, 0.7255, 0.3995, 0.5153)
PSEUDO_LABELS = [
    BY_CLASS,
    LabelRow("PLA", "GLIP", 9_109, 5_363, 0.5888, 0.3660, 0.4514),
    WITH_RAM,
    LabelRow("TRKT", "class", 21_976, 7_012, 0.3191, 0.4786, 0.3829),
    LabelRow("TRKT", "GLIP", 11_945, 5_472, 0.4581, 0.3735, 0.4115),
    LabelRow("TRKT", "groundingdino", 10_444, 5_846, 0.5597, 0.3990, 0.4659),
]
