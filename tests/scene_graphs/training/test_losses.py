from math import exp, log

import pytest
import small_models as small
import torch

from boxless.scene_graphs.models.gated_attention import Gate
from boxless.scene_graphs.models.sequences import Sequences
from boxless.scene_graphs.training.losses import (
    affinity_loss,
    distillation_loss,
    label_loss,
    ranking_loss,
)
from boxless.scene_graphs.training.transitions import Transitions, links

LABELS = torch.tensor([[1.0, 0, 1, 0, 0]])


def test_hard_labels_average_over_a_group_and_soft_ones_sum():
    level = torch.zeros(1, 5)
    assert label_loss(level, LABELS, small.VOCABULARY) == pytest.approx(2 * log(2))
    assert distillation_loss(level, LABELS, small.VOCABULARY) == pytest.approx(4 * log(2))
    assert distillation_loss(level, level + 0.5, small.VOCABULARY) == pytest.approx(0, abs=1e-6)


def test_affinity_weighs_one_positive_like_all_negatives():
    logits, targets = torch.tensor([0.0, -30, -30, -30]), torch.tensor([1.0, 0, 0, 0])
    assert affinity_loss(logits, targets) == pytest.approx(log(2) / 2)
    assert affinity_loss(logits, torch.ones(4)) == 0


@pytest.mark.parametrize(
    ("targets", "expected"),
    [([1, 0, 1], 0.75), ([0.9, 0.1, 1], 0.8 * 0.8 - 0.25), ([1, 1, 0], 0), ([0, 0, 0], 0)],
)
def test_ranking_compares_cells_of_one_anchor_in_one_sequence(targets, expected):
    sequences = Sequences(torch.arange(3), torch.tensor([0, 0, 1]), small.CPU)
    cells = torch.tensor([[[0.5, 0.25], [9, 9]], [[-9, 9], [9, 9]]])
    loss = ranking_loss(Gate([cells], sequences), torch.tensor(targets).float(), margin=1)
    assert loss == pytest.approx(expected)


def test_links_join_every_frame_to_the_next_but_no_clip_to_another():
    cache = small.cache([[2, 2, 2], [1, 1]])
    earlier, later = links(
        small.batch(cache), torch.tensor(cache.pairs.object == 1), check_subject=True
    )
    assert (earlier.tolist(), later.tolist()) == ([0, 2, 6], [2, 4, 7])


def test_the_teacher_is_believed_less_where_its_frames_disagree():
    batch = small.batch(small.cache([[1, 1], [1]]))
    teacher = torch.tensor([[0.6, 0.4, 0, 0, 0], [0.6, 0.4, 0, 1, 0], [0.6, 0.4, 0, 1, 0]])
    positive = torch.ones(3, dtype=torch.bool)
    targets, loss = Transitions(small.VOCABULARY)(batch, positive, teacher, LABELS.repeat(3, 1))

    divergence = log((2 + exp(1)) / 3) - 1 / 3  # of uniform from softmax(0, 1, 0)
    beta = 2 - 2 / (1 + exp(-divergence))
    assert loss.item() == pytest.approx(divergence / 2, rel=1e-5)
    assert targets[1].tolist() == pytest.approx([0.6, 0.4, 1 - beta, beta, 0], abs=1e-6)
    assert torch.equal(targets[2], teacher[2])


def test_clips_of_one_frame_have_no_links():
    batch = small.batch(small.cache([[2], [1]]))
    assert len(links(batch, torch.tensor([True, False, True]), check_subject=False)[0]) == 0
