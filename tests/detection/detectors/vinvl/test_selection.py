import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torchvision.ops import nms

from boxless.detection.detectors.vinvl.architecture import Architecture
from boxless.detection.detectors.vinvl.selection import decode, select_detections

INPUT_WH = (120, 90)


def exhaustive_selection(proposals, probabilities, deltas, architecture):
    """The published filter as it is stated: one suppression a class, over every proposal."""
    surviving = torch.zeros_like(probabilities)
    for label in range(1, probabilities.shape[1]):
        boxes = decode(deltas[:, label], proposals, architecture.box_weights, INPUT_WH)
        kept = nms(boxes, probabilities[:, label], architecture.class_nms_iou)
        surviving[kept, label] = probabilities[kept, label]
    scores, classes = surviving.max(dim=1)
    rows = scores.argsort(descending=True)[: int((scores > 0).sum())]
    count = max(int((scores >= architecture.score_threshold).sum()), architecture.min_detections)
    rows = rows[: min(count, architecture.max_detections)]
    return rows.tolist(), classes[rows].tolist()


@given(
    seed=st.integers(0, 1000),
    count=st.integers(0, 40),
    background=st.sampled_from([0, 3, 6, 12, 200]),
    min_detections=st.integers(0, 30),
    max_detections=st.integers(1, 30),
)
def test_skipping_unlikely_classes_changes_nothing(
    seed, count, background, min_detections, max_detections
):
    torch.manual_seed(seed)
    corners = torch.rand(count, 2) * 60
    proposals = torch.cat([corners, corners + 10 + torch.rand(count, 2) * 40], dim=1)
    logits = torch.randn(count, 8) * 2
    logits[:, 0] += background
    probabilities, deltas = logits.softmax(dim=1), torch.randn(count, 8, 4)
    architecture = Architecture(min_detections=min_detections, max_detections=max_detections)

    found = select_detections(proposals, probabilities, deltas, INPUT_WH, architecture)

    expected = exhaustive_selection(proposals, probabilities, deltas, architecture)
    assert (found.proposals.tolist(), found.classes.tolist()) == expected
    assert found.boxes_xyxy.shape == (len(found.scores), 4)


def test_growth_is_capped_from_above_only():
    box = torch.tensor([[2000.0, 2000, 2015, 2015]])
    (moved,) = decode(torch.tensor([[0.0, 0, 50, -50]]), box, (1, 1, 1, 1), (5000, 5000))
    assert (moved[2:] - moved[:2] + 1).tolist() == pytest.approx([1000, 0], abs=1e-2)
