from types import SimpleNamespace

import kept_work
import numpy as np
import pandas as pd
import pytest
from tiny_grounding_dino import save_tiny_grounding_dino

from boxless.core.boxes import OBJECT_BOX, SUBJECT_BOX
from boxless.core.errors import BoxlessError
from boxless.data.formats.action_genome import VOCABULARY
from boxless.data.media.pictures import write_picture
from boxless.grounding import groundingdino
from boxless.grounding.attention_table import ATTENTION, attention_map
from boxless.grounding.matchers import GroundingDinoMatcher
from boxless.tables import EVIDENCE, PAIR_KEY, PICTURES

WIDTH, HEIGHT = 160, 80
BOXES = {0: (0, 40, 30, 80), 1: (120, 40, 150, 80), 2: (10, 0, 40, 25), 3: (110, 0, 140, 25)}


def candidate(video, label, predicate, subject, object_):
    names = {"subject_class": "person", "object_class": "book", "predicates": [predicate]}
    boxes = dict(zip(SUBJECT_BOX + OBJECT_BOX, BOXES[subject] + BOXES[object_], strict=True))
    key = {"video": video, "frame": 7, "label": label, "subject": subject, "object": object_}
    return key | names | boxes | {"width": WIDTH, "height": HEIGHT}


# "alone" has one person and two labels of one class; "crowd" has two people and one label.
CANDIDATES = pd.DataFrame(
    [candidate("alone", 0, "holding", 0, book) for book in (2, 3)]
    + [candidate("alone", 1, "wiping", 0, book) for book in (2, 3)]
    + [candidate("crowd", 0, "holding", person, book) for person in (0, 1) for book in (2, 3)]
)


def ground(candidates, pictures, model="no such model"):
    settings = GroundingDinoMatcher(
        backend="groundingdino", model=str(model), short_side=96, long_side=200, precision="float32"
    )
    return kept_work.ground(candidates, pictures, VOCABULARY, settings)


@pytest.fixture
def pictures(tmp_path):
    rng, rows = np.random.default_rng(0), []
    for video in ("alone", "crowd"):
        path = tmp_path / f"{video}.png"
        write_picture(rng.integers(0, 256, (HEIGHT, WIDTH, 3), dtype=np.uint8), path)
        rows.append({"video": video, "frame": 7, "path": str(path)})
    return PICTURES.from_rows(rows)


def attend_to_known_boxes(rgb, prompts):
    """Stands in for the model, with each prompt looking at the middle of one of BOXES."""
    targets = {
        "book that the person is holding.": 3,
        "book that the person is wiping.": 2,
        "person that is holding the book.": 1,
    }
    attention = []
    for prompt in prompts:
        x, y = np.reshape(BOXES[targets[prompt]], (2, 2)).mean(axis=0).astype(int)
        attention.append([np.zeros((HEIGHT // step, WIDTH // step)) for step in (2, 4, 8, 16)])
        attention[-1][1][y // 4, x // 4] = 1
    return attention


def test_each_label_scores_the_boxes_under_its_own_prompts(pictures, monkeypatch):
    model = SimpleNamespace(batch=lambda asked: [attend_to_known_boxes(*each) for each in asked])
    monkeypatch.setattr(groundingdino, "ClsAttention", lambda *_: model)
    evidence, attention = ground(CANDIDATES, pictures)
    nan = np.nan
    np.testing.assert_allclose(evidence.score, [0, 1, 1, 0, 0, 1, 0, 1], atol=0.5)
    np.testing.assert_allclose(evidence.subject_score, [nan] * 4 + [0, 0, 1, 1], atol=0.5)
    np.testing.assert_allclose(evidence.reliability, 1, atol=1e-4)
    np.testing.assert_allclose(evidence.subject_reliability, [nan] * 4 + [1] * 4, atol=1e-4)
    assert attention[["video", "label", "role", "prompt"]].to_numpy().tolist() == [
        ["alone", 0, "object", "book that the person is holding."],
        ["alone", 1, "object", "book that the person is wiping."],
        ["crowd", 0, "object", "book that the person is holding."],
        ["crowd", 0, "subject", "person that is holding the book."],
    ]
    assert np.argwhere(attention_map(attention.iloc[3])).tolist() == [[60 // 4, 135 // 4]]


def test_order_and_shards_change_nothing(pictures, tmp_path):
    model = save_tiny_grounding_dino(tmp_path / "model")
    shuffled = CANDIDATES.sample(frac=1, random_state=0)
    evidence, attention = ground(shuffled, pictures, model)
    key = [*PAIR_KEY, "label"]
    by_label = shuffled.sort_values(["video", "label"], kind="stable")
    assert evidence[key].to_numpy().tolist() == by_label[key].to_numpy().tolist()
    assert evidence.score.between(0, 1).all()
    assert evidence.score.nunique() > 2

    shards = [ground(rows, pictures, model) for _, rows in CANDIDATES.groupby("video")]
    evidences, attentions = zip(*shards, strict=True)
    pd.testing.assert_frame_equal(
        evidence.sort_values(key, ignore_index=True),
        EVIDENCE.concat(evidences).sort_values(key, ignore_index=True),
    )
    pd.testing.assert_frame_equal(attention, ATTENTION.concat(attentions))


def test_no_candidates_need_no_model():
    evidence, attention = ground(CANDIDATES[:0], PICTURES.from_rows())
    pd.testing.assert_frame_equal(evidence, EVIDENCE.from_rows())
    pd.testing.assert_frame_equal(attention, ATTENTION.from_rows())


def test_a_frame_without_a_picture_is_named_before_the_model_loads(pictures):
    with pytest.raises(BoxlessError, match="Frame 7 of crowd"):
        ground(CANDIDATES, pictures[:1])
