"""Networks and losses against the published code's, on the same seeded weights."""

import pytest
import torch
from published_networks import VOCABULARY, batch_of, network, stored

from boxless.scene_graphs.models.pair_encoder import coverage_masks
from boxless.scene_graphs.training.clips import PseudoLabels
from boxless.scene_graphs.training.objectives import Objective
from boxless.scene_graphs.training.transitions import links

pytestmark = pytest.mark.golden

CLIPS = pytest.mark.parametrize("clip", ["unbroken", "gaps", "still"])
RELATION_MODELS = pytest.mark.parametrize("relation_model", ["sttran", "dsgdetr"])
VALUES, GATES_AND_LOSSES = 2e-5, 1e-4  # the tolerances that come with the files


def check(ours, theirs, tolerance=VALUES):
    torch.testing.assert_close(ours, theirs, rtol=0, atol=tolerance)


def gates_by_pairs(gate):
    """Each sequence's pairs, and its cells [L, L]."""
    members = gate.sequences.pad(gate.sequences.pairs)
    for bucket in zip(members, gate.sequences.present, gate.logits, strict=True):
        for pairs, present, cells in zip(*bucket, strict=True):
            yield pairs[present].tolist(), cells[present][:, present]


def labels_of(name, trust):
    clip = stored("clips", name)
    propagated = clip["frames"] != clip["labelled_frame"]
    return PseudoLabels(
        clip["positive"], clip["predicates"], trust, propagated, clip["predicates"] < 0
    )


def test_masks():
    check(coverage_masks(batch_of("still").boxes_xyxy), stored("expected", "still")["masks"])


@CLIPS
@RELATION_MODELS
@pytest.mark.parametrize("role", ["teacher", "student", "ungated"])
def test_probabilities_and_affinity(clip, relation_model, role):
    model, batch = network(f"{relation_model}_{role}"), batch_of(clip)
    expected = stored("expected", f"{clip}.{relation_model}_{role}")
    check(model.infer(batch)[0], expected["probabilities"])
    check(model(batch).affinity_logits, expected["affinity_logits"])


@CLIPS
@RELATION_MODELS
@pytest.mark.parametrize("role", ["teacher", "student"])
def test_pair_vectors_sequences_and_gates(clip, relation_model, role):
    model, batch = network(f"{relation_model}_{role}"), batch_of(clip)
    expected = stored("expected", f"{clip}.{relation_model}_{role}")
    check(model.encoder(batch), expected["pair_vectors"])

    theirs = {
        tuple(pairs[pairs >= 0].tolist()): cells[pairs >= 0][:, pairs >= 0]
        for pairs, cells in zip(expected["gate_pairs"], expected["gate"], strict=True)
        if (pairs >= 0).any()
    }
    ours = {tuple(pairs): cells for pairs, cells in gates_by_pairs(model(batch).gate)}
    check(ours, theirs, GATES_AND_LOSSES)


def unanchored_ranking(gate, targets, margin):
    """The published L_PAM, which we leave for the paper's: see docs/method.md."""
    hinges = []
    for pairs, cells in gates_by_pairs(gate):
        positive = (targets[pairs] >= 0.5)[:, None] & (targets[pairs] >= 0.5)
        certainty = (2 * targets[pairs] - 1)[:, None].expand_as(cells)
        margins = margin * certainty[positive, None].relu() * (-certainty[~positive]).relu()
        hinges.append((margins - cells[positive, None] + cells[~positive]).relu().flatten())
    return torch.cat(hinges).mean()


@RELATION_MODELS
def test_the_teachers_losses(relation_model):
    model, batch = network(f"{relation_model}_teacher"), batch_of("still")
    expected, labels = (
        stored("expected", f"still.{relation_model}_teacher"),
        labels_of("still", torch.ones(5)),
    )
    losses = Objective(model, None)(batch, labels)
    losses["ranking"] = unanchored_ranking(model(batch).gate, labels.positive.float(), margin=0)
    for name in ("relation", "affinity", "ranking"):
        check(losses[name], expected[f"loss.{name}"], GATES_AND_LOSSES)


@pytest.mark.parametrize("clip", ["unbroken", "gaps"])
@RELATION_MODELS
def test_the_students_links_targets_and_losses(clip, relation_model):
    expected, batch = stored("expected", f"{clip}.{relation_model}_student"), batch_of(clip)
    labels = labels_of(clip, expected["trust"])
    objective = Objective(
        network(f"{relation_model}_student"), network(f"{relation_model}_teacher")
    )
    for matrices, group in zip(objective.transitions.matrices, "sc", strict=True):
        matrices.data = stored("weights", "transitions")[f"{group}_trans_matrix"][1:]

    found = links(batch, labels.positive, check_subject=VOCABULARY.max_subjects > 1)
    assert torch.stack(found, dim=1).tolist() == expected["links"].tolist()
    targets = objective.targets(batch, labels)
    check(targets.affinities, expected["affinity_targets"])
    check(targets.predicates * labels.positive[:, None], expected["predicate_targets"])

    losses = objective(batch, labels)
    losses["ranking"] = unanchored_ranking(objective.model(batch).gate, targets.affinities, 1)
    for name in ("relation", "affinity", "transition", "ranking"):
        check(losses[name], expected[f"loss.{name}"], GATES_AND_LOSSES)


STUDENT = {"clip": "gaps", "relation_model": "sttran"}


@pytest.mark.parametrize(
    ("test", "case", "key"),
    [
        (test_masks, {}, "masks"),
        *(
            (test_probabilities_and_affinity, STUDENT | {"role": "student"}, key)
            for key in ("probabilities", "affinity_logits")
        ),
        *(
            (test_pair_vectors_sequences_and_gates, STUDENT | {"role": "student"}, key)
            for key in ("pair_vectors", "gate")
        ),
        *(
            (test_the_teachers_losses, {"relation_model": "sttran"}, f"loss.{name}")
            for name in ("relation", "affinity", "ranking")
        ),
        *(
            (test_the_students_links_targets_and_losses, STUDENT, key)
            for key in (
                *("links", "affinity_targets", "predicate_targets"),
                *("loss.relation", "loss.affinity", "loss.transition", "loss.ranking"),
            )
        ),
    ],
)
def test_one_changed_expected_value_is_rejected(monkeypatch, test, case, key):
    def changed(file, prefix, read=stored):
        tensors = read(file, prefix)
        if file != "expected":
            return tensors
        values = tensors[key].clone()
        values.view(-1)[0] += 3 * GATES_AND_LOSSES if values.is_floating_point() else 1
        return tensors | {key: values}

    monkeypatch.setitem(globals(), "stored", changed)
    with pytest.raises(AssertionError):
        test(**case)
