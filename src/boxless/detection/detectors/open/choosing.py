"""Which of the offered boxes are kept: each class's best few, however low they score."""

import torch
from torch import Tensor
from torch.nn import functional as F
from torchvision.ops import box_iou, nms

from boxless.core.boxes import NESTED, distances, nesting
from boxless.detection.detectors.open.looks import Offers
from boxless.detection.detectors.open.settings import OpenSettings
from boxless.vocabulary import Vocabulary

SAME_THING_IOU = 0.5
SAME_AS_SUBJECT_IOU = 0.7  # such a box is the subject, whatever else it resembles
FAINTEST_SUBJECT = 0.15  # as a share of the score of its class's best box
SHARE_OF_FIRSTS = 2 / 3  # of `max_detections`, for the classes' best boxes
TINY = 1e-12
CONSIDERED = 50  # boxes of a class, many of which are the same thing

_Choice = tuple[float, int, int]  # a score, an offer and a class


def find_subjects(offers: Offers, vocabulary: Vocabulary) -> tuple[Tensor, Tensor]:
    """Return the offers [S] and the classes [S] of the subjects, the surest first."""
    found = []
    for label in vocabulary.class_indices(vocabulary.subject_classes).tolist():
        scores = offers.scores[:, label]
        rows = nms(offers.boxes_xyxy, scores, SAME_THING_IOU)[: vocabulary.max_subjects]
        rows = rows[scores[rows] >= FAINTEST_SUBJECT * scores[rows[:1]]]
        found.append(torch.stack([rows, torch.full_like(rows, label)], 1))
    rows, labels = torch.cat([torch.empty(0, 2, dtype=torch.long), *found]).unbind(1)
    order = offers.scores[rows, labels].argsort(descending=True, stable=True)
    return rows[order], labels[order]


def choose(offers: Offers, vocabulary: Vocabulary, settings: OpenSettings) -> tuple[Tensor, Tensor]:
    """Return the offers [N] and the classes [N] to keep. One offer may have several classes."""
    subject_rows, subject_labels = find_subjects(offers, vocabulary)
    boxes, subjects = offers.boxes_xyxy, offers.boxes_xyxy[subject_rows]
    scores, nearness = offers.scores, torch.ones(len(boxes))
    if len(subjects):
        gaps = distances(subjects.numpy()[:, None], boxes.numpy()).min(0)
        nearness = torch.from_numpy(-gaps).exp()
        is_subject = box_iou(subjects[:1], boxes)[0] > SAME_AS_SUBJECT_IOU
        scores = scores.masked_fill(is_subject[:, None], 0)

    firsts: list[_Choice] = []
    others: list[_Choice] = []
    for label, name in enumerate(vocabulary.classes):
        if name not in vocabulary.subject_classes and len(boxes):
            rows = _best_of_class(boxes, scores[:, label], nearness)[: settings.boxes_per_class]
            choices = [(float(scores[row, label]), row, label) for row in rows]
            firsts += choices[:1]
            others += choices[1:]

    room = max(settings.max_detections - len(subjects), 0)
    firsts.sort(reverse=True)
    sure_of_a_place = round(SHARE_OF_FIRSTS * settings.max_detections)
    ranked = firsts[:sure_of_a_place] + sorted(firsts[sure_of_a_place:] + others, reverse=True)
    kept = torch.tensor([entry[1:] for entry in ranked[:room]], dtype=torch.long).view(-1, 2)
    return torch.cat([subject_rows, kept[:, 0]]), torch.cat([subject_labels, kept[:, 1]])


def discounts(boxes_xyxy: Tensor, scores: Tensor, labels: Tensor) -> Tensor:
    """Return a factor [N] on each confidence, which is low for a part or a double of a better box.

    Calibration holds for a thing's best box, and would make its faint doubles look sure.
    """
    boxes = boxes_xyxy.numpy()
    is_nested = torch.from_numpy(nesting(boxes[:, None], boxes) > NESTED)
    rivals = scores * (is_nested & (labels[:, None] == labels))
    return scores / F.pad(rivals, (1, 0), value=TINY).amax(1)


def _best_of_class(boxes_xyxy: Tensor, scores: Tensor, nearness: Tensor) -> list[int]:
    """Rank distinct boxes by score and nearness to a subject. The best of all comes second."""
    weighted = scores * nearness
    rows = weighted.topk(min(CONSIDERED, len(scores))).indices
    # What is only looked at may be far away.
    rows = torch.cat([rows[:1], scores.argmax()[None], rows[1:]])
    order = torch.arange(len(rows), 0, -1.0)
    return rows[nms(boxes_xyxy[rows], order, SAME_THING_IOU)].tolist()
