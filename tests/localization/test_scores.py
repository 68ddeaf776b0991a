"""Each window score against a slow version that visits every pixel."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from boxless.localization.transfer.maps import ClassMap, class_relations
from boxless.localization.transfer.scores import (
    BINS,
    Parameters,
    Weighting,
    WindowCues,
    combined,
    window_terms,
)

seeds = st.integers(0, 10**6)
weightings = st.builds(Weighting, st.floats(0, 8), st.floats(1, 3), st.floats(0.05, 2))


def random_map(rng, shape):
    scores = rng.choice([0, 1, *rng.random(20)], shape)
    return ClassMap(scores, rng.integers(4, size=shape), rng.random(4), rng.random(4) < 0.4)


def random_windows(rng):
    corners = np.sort(rng.random((5, 2, 2)), axis=1).reshape(5, 4)
    return np.vstack([corners, [0, 0, 1, 1]])


def pixels_in(window, shape):
    x1, y1, x2, y2 = window * np.tile(shape[::-1], 2)
    return {(y, x) for y, x in np.ndindex(shape) if x1 - 1 < x < x2 and y1 - 1 < y < y2}


def slow_label_weighting(class_map, inside, alpha):
    terms = [class_map.scores[at] * class_map.weights[class_map.labels[at]] for at in inside]
    return math.exp(alpha * sum(terms) / len(terms))


def slow_contrast_weighting(class_map, window, theta):
    centre, half = (window[:2] + window[2:]) / 2, (window[2:] - window[:2]) / 2 * theta
    inside = pixels_in(window, class_map.scores.shape)
    ring = pixels_in(np.r_[centre - half, centre + half], class_map.scores.shape) - inside
    distance = 0
    for number in range(BINS) if ring else ():
        a, b = (
            np.mean([min(int(class_map.scores[at] * BINS), BINS - 1) == number for at in part])
            for part in (inside, ring)
        )
        distance += (a - b) ** 2 / (a + b) / 2 if a + b else 0
    return distance


def slow_area_weighting(class_map, inside, sigma):
    members = {at for at, label in np.ndenumerate(class_map.labels) if class_map.nearest[label]}
    reached, edge = set(), inside & members
    while edge:
        reached |= edge
        around = {(y + dy, x + dx) for y, x in edge for dy in (-1, 0, 1) for dx in (-1, 0, 1)}
        edge = (around & members) - reached
    ratio = len(inside & members) / len(reached) if reached else 0
    return (1 + math.erf(ratio / sigma / math.sqrt(2))) / 2


def slow_terms(class_map, window, weighting):
    inside = pixels_in(window, class_map.scores.shape)
    return [
        slow_label_weighting(class_map, inside, weighting.alpha),
        slow_contrast_weighting(class_map, window, weighting.theta),
        slow_area_weighting(class_map, inside, weighting.sigma),
    ]


@given(seeds, weightings, weightings, st.sampled_from([-1, 1]))
def test_every_score_equals_its_per_pixel_version(seed, thing, stuff, sign):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(1, 12, 2))
    maps, windows = (random_map(rng, shape), random_map(rng, shape)), random_windows(rng)

    terms = window_terms(maps, windows, Parameters(thing, stuff, sign, 3))

    on_things = np.array([slow_terms(maps[0], window, thing) for window in windows]).T
    on_stuff = np.array([slow_terms(maps[1], window, stuff) for window in windows]).T
    assert terms["thing"] == pytest.approx(on_things)
    assert terms["stuff"] == pytest.approx(on_stuff)
    assert combined(**terms) == pytest.approx(on_things.prod(0) + sign * on_stuff.prod(0))
    assert combined(**terms, schemes=["cw"]) == pytest.approx(on_things[1] + sign * on_stuff[1])


def test_contrast_and_area_prefer_the_whole_object_to_its_part():
    inside = np.zeros((16, 16), int)
    inside[4:12, 4:12] = 1
    class_map = ClassMap(0.95 * inside, inside, np.array([0, 1.0]), np.array([False, True]))
    whole, part, beside = np.array([[4, 4, 12, 12], [6, 6, 10, 10], [0, 0, 2, 2]]) / 16

    measures = WindowCues(class_map, np.array([whole, part, beside]))

    assert measures.mean == pytest.approx([0.95, 0.95, 0])
    assert measures.contrast(2) == pytest.approx([1, 0, 0])
    assert measures.ratio == pytest.approx([1, 0.25, 0])


def test_a_window_of_no_area_or_outside_the_picture_takes_one_cell():
    class_map = random_map(np.random.default_rng(0), (4, 4))
    found = WindowCues(class_map, np.array([[0.5, 0.5, 0.5, 0.5], [1.2, 1.2, 1.5, 1.5]]))
    weighted = class_map.scores * class_map.weights[class_map.labels]
    assert found.mean == pytest.approx([weighted[2, 2], weighted[3, 3]])


def test_a_class_is_taken_out_of_its_own_maps_and_stays_a_thing():
    names = ["cat", "cow", "dog", "grass", "sky"]
    classes = pd.DataFrame({"class_name": names, "thing": [True] * 3 + [False] * 2})
    similarity = pd.DataFrame(
        {"class_name": "dog", "thing": ["cat", "cow"], "similarity": [0.2, 1]}
    )
    together = pd.DataFrame(
        {
            "thing": np.repeat(names[:3], 2),
            "stuff": names[3:] * 3,
            "frequency": [0.1, 0.2, 0.9, 0.3, 0.5, 0.5],
        }
    )
    guide = class_relations(similarity, together, classes, neighbours=1)["dog"]

    things, stuff = guide.maps(np.log([1, 3, 1000, 4, 2]).reshape(5, 1, 1))

    assert (things.labels.item(), things.scores.item()) == (1, pytest.approx(1004 / 1010 * 3 / 4))
    assert (stuff.labels.item(), stuff.scores.item()) == (0, pytest.approx(4 / 1010))
    assert things.nearest.tolist() == [False, True, False]
    assert stuff.weights.tolist() == [0.9, 0.3]  # the cow's
    assert stuff.nearest.tolist() == [True, False]
