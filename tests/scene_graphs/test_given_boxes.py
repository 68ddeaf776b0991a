"""PredCls and SGCls against a plain reference: STTran's evaluator, loop by loop."""

import zlib
from itertools import product

import numpy as np
import pytest
from scored_scenes import CUP, LEFT, pair, table, vocabulary

from boxless.core.boxes import CORNERS, OBJECT_BOX, SUBJECT_BOX
from boxless.detection.cache import ProposalCache
from boxless.detection.frame_proposals import FrameProposals
from boxless.detection.shard import write_proposals
from boxless.metrics.recall import evaluate
from boxless.scene_graphs.given_boxes import pose, true_boxes
from boxless.tables import PREDICTIONS, TRUTH

PREDICATES = vocabulary().predicates
NO_PAIRS = np.empty((2, 0), np.intp)


def scene(seed, subjects):
    """By frame: the true (subject's box, object's box, class, predicates), and the detections."""
    random = np.random.default_rng(seed)

    def box():
        corner = random.integers(0, 60, 2)
        return tuple(map(float, (*corner, *corner + random.integers(15, 40, 2))))

    truths, found = {}, {}
    for frame in range(1, 7):
        people = [box() for _ in range(subjects)]
        things = [(box(), str(random.choice(["cup", "ball"]))) for _ in range(5)]
        truths[frame] = [
            (person, *thing, random.permutation(PREDICATES)[:2].tolist())
            for person, thing in product(people, things)
            if random.random() < 0.7
        ]
        seen = (
            [(own, "person") for own in people] + things[:4] + [(box(), "cup"), (box(), "person")]
        )
        found[frame] = [
            (tuple(np.add(own, random.integers(-4, 5))), name, float(random.uniform(0.3, 1)))
            for own, name in seen
        ]
    return truths, found


def model(subject_box, object_box, name):
    """Any fixed function of all that the model is given."""
    seed = zlib.crc32(repr((*map(float, (*subject_box, *object_box)), name)).encode())
    return np.random.default_rng(seed).random(len(PREDICATES)).astype(np.float32)


def overlap(a, b):
    width, height = (max(min(a[i + 2], b[i + 2]) - max(a[i], b[i]) + 1, 0) for i in (0, 1))
    areas = sum((box[2] - box[0] + 1) * (box[3] - box[1] + 1) for box in (a, b))
    return width * height / (areas - width * height)


def reference(truths, found, task, subjects, constraint, k):
    recalls = []
    for frame, true in truths.items():
        boxes = {(row[0], "person") for row in true} | {row[1:3] for row in true}
        entities = [(1, name, box) for box, name in boxes]
        if task == "sgcls":
            votes = (
                (*max((score * overlap(box, own), name) for own, name, score in found[frame]), box)
                for box, _ in boxes
            )
            entities = sorted((vote for vote in votes if vote[0] > 0), reverse=True)
        people = [each for each in entities if each[1] == "person"][:subjects]
        ranked = []
        for (sure, _, person), (also_sure, name, box) in product(people, entities):
            scores = model(person, box, name) if name != "person" else []
            for score, predicate in zip(scores, PREDICATES, strict=False):
                if constraint == "no" or score == max(scores):
                    ranked.append((sure * also_sure * score, person, box, name, predicate))
        hits = [
            any(
                (name, predicate) == (said[3], said[4])
                and min(overlap(person, said[1]), overlap(box, said[2])) >= 0.5
                for said in sorted(ranked, reverse=True)[:k]
            )
            for person, box, name, predicates in true
            for predicate in predicates
        ]
        recalls.append(100 * np.mean(hits))
    return np.mean(recalls)


def stored(folder, boxes_by_frame):
    frames = [
        FrameProposals("v", frame, 100, 100, *boxes, np.zeros((len(boxes[0]), 1), np.float16), None)
        for frame, boxes in boxes_by_frame.items()
    ]
    write_proposals(frames, folder)
    return [folder]


def detected(rows):
    boxes, names, scores = zip(*sorted(rows, key=lambda row: -row[2]), strict=True)
    return list(names), list(names), np.float32(scores), np.float32(boxes), *NO_PAIRS


def posed(truth, found, words, folder):
    boxes = {own.frame: own[4:10] for own in true_boxes(truth).values()}
    given = stored(folder / "given", boxes)
    shards = found and stored(folder / "found", {n: detected(own) for n, own in found.items()})
    return pose(ProposalCache(given).pairs, given, shards or [], words)


@pytest.mark.parametrize("task", ["predcls", "sgcls"])
@pytest.mark.parametrize(("seed", "subjects"), [(0, 1), (1, 2), (2, 3)])
def test_recall_equals_the_plain_references(task, seed, subjects, tmp_path):
    (truths, found), words = scene(seed, subjects), vocabulary(max_subjects=subjects)
    rows = [
        pair(box, person, frame=frame, object_class=name, predicates=predicates)
        for frame, true in truths.items()
        for person, box, name, predicates in true
    ]
    truth = table(TRUTH, *rows)
    pairs = posed(truth, found if task == "sgcls" else None, words, tmp_path)
    ends = pairs[SUBJECT_BOX].to_numpy(), pairs[OBJECT_BOX].to_numpy(), pairs["object_class"]
    scored = pairs.assign(affinity=np.nan, probabilities=list(map(model, *ends)))

    recall = evaluate(PREDICTIONS.concat([scored]), truth, words).recall.set_index(
        ["constraint", "k"]
    )
    expected = {
        key: reference(truths, found, task, subjects, *key)
        for key in product(["with", "no"], [10, 20, 100])
    }
    assert recall["recall"][list(expected)].to_dict() == pytest.approx(expected)
    assert 10 < expected["no", 10] < expected["no", 100]
    assert (expected["no", 100] == 100) == (task == "predcls")


def test_sgcls_is_told_no_true_class(tmp_path):
    found = {1: [(LEFT, "person", 0.5), (CUP, "ball", 0.8)]}
    pairs = posed(table(TRUTH, pair(CUP, LEFT)), found, vocabulary(), tmp_path)
    said = pairs[["subject_class", "subject_confidence", "object_class", "object_confidence"]]
    assert said.to_numpy().tolist() == [["person", 0.5, "ball", pytest.approx(0.8)]]


def test_a_box_in_several_true_pairs_is_given_once():
    truth = table(TRUTH, pair(), pair(predicates=["kick"]), pair(object_class="ball"))
    (given,) = true_boxes(truth).values()
    assert given.classes == ["person", "ball", "cup"]
    assert given.boxes_xyxy.shape == (3, len(CORNERS))
    assert len(given.subjects) == 6
