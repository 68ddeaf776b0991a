import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from places import TESTS

from boxless.grounding.attention_maps import fuse, grounding_scores, reliability
from boxless.grounding.attention_table import ATTENTION, attention_map, map_columns

CASES = json.loads((TESTS / "golden/ram.json").read_bytes())["cases"]


def random_levels(height, width, seed=0):
    rng = np.random.default_rng(seed)
    return [rng.random((-(-height // step), -(-width // step))) ** 8 for step in (1, 2, 4, 8)]


@pytest.mark.golden
@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_matches_the_published_code(case):
    expected = case["expected"]
    fused = fuse([np.array(level) for level in case["attention_levels"]])
    size = case["image_width"], case["image_height"]
    scores = grounding_scores(fused, np.array(case["boxes"], np.float32), size)
    constant = np.ptp(expected["fused_map"]) == 0  # the published code finds that reliable
    np.testing.assert_allclose(fused, expected["fused_map"], rtol=0, atol=1e-5)
    np.testing.assert_allclose(scores, expected["grounding_scores"], rtol=0, atol=1e-5)
    assert reliability(fused) == pytest.approx(0 if constant else expected["reliability"], abs=1e-5)


def test_levels_that_are_each_flat_point_nowhere():
    fused = fuse([np.full((side, side), 1 / side) for side in (24, 12, 6, 3)])
    assert reliability(fused) == 0
    assert grounding_scores(fused, np.array([[0, 0, 50, 50]]), (100, 100)) == [0]


def test_one_hot_cell_is_reliable_and_belongs_to_the_box_over_it():
    fused = np.zeros((10, 20))
    fused[2, 15] = 1
    boxes = np.array([[140, 10, 170, 40], [10, 60, 40, 90]])
    assert reliability(fused) == pytest.approx(1)
    assert grounding_scores(fused, boxes, (200, 100)) == pytest.approx([1, 0], abs=0.01)


def test_no_boxes_give_no_scores():
    assert grounding_scores(fuse(random_levels(16, 16)), np.empty((0, 4)), (9, 9)).shape == (0,)


@given(
    height=st.integers(1, 40),
    width=st.integers(1, 40),
    corners=st.lists(
        st.tuples(*[st.integers(-50, 150)] * 2, *[st.integers(0, 150)] * 2), max_size=4
    ),
)
def test_any_grid_and_boxes_give_fractions_that_do_not_depend_on_other_boxes(
    height, width, corners
):
    fused = fuse(random_levels(height, width))
    boxes = np.array([[50, 50, 50, 50], *([x, y, x + w, y + h] for x, y, w, h in corners)])
    scores = grounding_scores(fused, boxes, (100, 80))
    assert all(0 <= value <= 1 + 1e-9 for value in [*fused.flat, *scores, reliability(fused)])
    assert scores.tolist() == [grounding_scores(fused, box[None], (100, 80))[0] for box in boxes]


def test_a_stored_map_comes_back_within_half_a_step(tmp_path):
    fused = fuse(random_levels(18, 30))
    ATTENTION.write(ATTENTION.from_rows([map_columns(fused)]), tmp_path / "attention.parquet")
    row = ATTENTION.read(tmp_path / "attention.parquet").iloc[0]
    np.testing.assert_allclose(attention_map(row), fused, rtol=0, atol=0.501 / 255)
