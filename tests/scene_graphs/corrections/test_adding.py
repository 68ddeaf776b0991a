"""From a right pair that no detector proposed to its features and its label."""

from types import SimpleNamespace

import numpy as np
import pytest
from audited_results import WORDS, numbered, records_of, said
from PIL import Image
from scored_scenes import LEFT, RIGHT, pair, table

from boxless.core.boxes import OBJECT_BOX
from boxless.detection.cache import ProposalCache
from boxless.detection.frame_proposals import FrameProposals, candidate_pairs, tabulate
from boxless.detection.shard import write_proposals
from boxless.grounding.candidates import candidates_of
from boxless.scene_graphs.audit.accounts import accounts_of
from boxless.scene_graphs.audit.sweep import quality_beside_class
from boxless.scene_graphs.corrections.adding import added_pairs, unproposed
from boxless.tables import EVIDENCE, PAIRS, PICTURES, TRUTH, WEAK_LABELS

CUP, NEAR_CUP, MISSED = (60, 40, 80, 60), (64, 40, 84, 60), (300, 40, 320, 60)
HOLD, WATCH = pair(predicates=["hold"]), pair(predicates=["watch"])


def detected(**boxes):
    classes, xyxy = list(boxes), np.array(list(boxes.values()), np.float32).reshape(-1, 4)
    found = classes, classes, np.full(len(classes), 0.5, np.float32), xyxy
    return FrameProposals("v", 1, 400, 120, *found, *candidate_pairs(classes, WORDS))


@pytest.fixture
def add(tmp_path):
    Image.new("RGB", (400, 120)).save(path := tmp_path / "v.png")
    pictures = PICTURES.from_rows([{"video": "v", "frame": 1, "path": str(path)}])

    def add(frame, corrections, labels=(HOLD,)):
        detections, pairs = tabulate([frame])
        rows = unproposed(numbered(*corrections), pairs, table(WEAK_LABELS, *labels), WORDS)
        return list(added_pairs(rows, detections, pairs, pictures).values())

    return add


@pytest.fixture
def decide(add):
    def decide(frame, corrections, labels=(HOLD,)):
        made = SimpleNamespace(labels=table(WEAK_LABELS, *labels), truth=TRUTH.from_rows())
        scored = candidates_of(made.labels, tabulate([frame])[1])
        scored = scored.assign(reliability=0.9, score=0.8 - scored.label / 2)
        made.evidence = EVIDENCE.concat([scored.reindex(columns=EVIDENCE.columns)])
        made.pairs = PAIRS.concat([tabulate([frame, *add(frame, corrections, labels)])[1]])
        return records_of(made, corrections=corrections)

    return decide


@pytest.mark.parametrize(
    ("boxes", "ends"),
    [
        ({"person": LEFT, "cup": CUP}, (0, 2)),
        ({"person": LEFT}, (0, 1)),
        ({"cup": MISSED}, (1, 0)),
        ({"person": RIGHT, "cup": CUP}, (2, 3)),
        ({}, (0, 1)),
    ],
)
def test_only_the_missing_boxes_are_added_and_the_label_takes_them(decide, boxes, ends):
    records = decide(detected(**boxes), [said("right", MISSED)])
    [match] = records.partition.query("partition == 'P+'").itertuples()
    assert (match.subject, match.object, match.object_x1) == (*ends, MISSED[0])
    assert records.applied.rows.effect.tolist() == ["added"]
    [account] = accounts_of(records.labels, records)
    assert (account.reason, account.candidates[0].fate) == ("added_by_correction", "added")


@pytest.mark.parametrize(
    "corrections",
    [
        [said("right", NEAR_CUP)],
        [said("wrong", MISSED)],
        [said("right", MISSED, review=True)],
        [said("right", MISSED, object_class="kite")],
        [said("right", MISSED), said("wrong", MISSED)],
        [said("right", (390, 40, 490, 60))],
    ],
)
def test_these_corrections_add_nothing(add, corrections):
    assert add(detected(person=LEFT, cup=CUP), corrections) == []


def test_a_box_is_added_once_and_cut_at_the_edge(add):
    rows = [said("right", (370, 40, 405, 60)), said("right", (371, 41, 400, 60))]
    [frame] = add(detected(person=LEFT), rows)
    assert (frame.objects.tolist(), frame.boxes_xyxy[1].tolist()) == ([1], [370, 40, 400, 60])


def test_a_box_drawn_over_a_candidate_that_is_called_wrong_replaces_it(decide):
    records = decide(detected(person=LEFT, cup=CUP), [said("wrong", CUP), said("right", NEAR_CUP)])
    assert records.applied.rows.effect.tolist() == ["ruled_out", "added"]
    assert records.partition.partition.tolist() == ["P-", "P+"]
    assert tuple(records.partition[OBJECT_BOX].iloc[1]) == NEAR_CUP


def test_an_added_pair_goes_to_the_weaker_label_and_helps_no_baseline(decide):
    records = decide(detected(person=LEFT, cup=CUP), [said("right", MISSED)], [HOLD, WATCH])
    assert records.decisions.reason.tolist() == ["grounded", "added_by_correction"]
    assert [len(each.candidates) for each in accounts_of(records.labels, records)] == [1, 2]
    known = records.decisions[WEAK_LABELS.columns], records.truth_train, WORDS
    assert quality_beside_class(records.partition, *known, "ours").matches.tolist() == [1, 2]


def test_the_cache_gives_added_pairs_their_own_features(add, tmp_path):
    def stored(name, frames, start):
        described = [
            frame._replace(
                features=start + np.arange(len(frame.classes), dtype=np.float16)[:, None],
                union=np.full((len(frame.subjects), 1, 1, 1), start, np.float16),
            )
            for frame in frames
        ]
        write_proposals(described, tmp_path / name)
        return [tmp_path / name]

    frame = detected(person=LEFT, cup=CUP)
    shards = stored("own", [frame, frame._replace(frame=2)], 10)
    cache = ProposalCache(shards, stored("added", add(frame, [said("right", MISSED)]), 20))
    assert cache.pairs[["frame", "object"]].to_numpy().tolist() == [[1, 1], [1, 2], [2, 1]]
    features = [each.ravel().tolist() for each in cache.features(np.arange(3))]
    assert features == [[10, 20, 10], [11, 22, 11], [10, 20, 10]]
    assert ProposalCache(shards, stored("none", [], 0)).pairs.equals(ProposalCache(shards).pairs)
