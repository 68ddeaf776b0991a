import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from boxless.config.configuration import Config
from boxless.core.boxes import iou
from boxless.core.errors import BoxlessError
from boxless.detection.backbones import load_backbone
from boxless.localization.edge_boxes import propose
from boxless.localization.learning.fast_rcnn import sample_windows, shift_units
from boxless.localization.learning.mil import basic_mil, fit_svms
from boxless.localization.regions import pool
from boxless.localization.settings import MilSettings, WindowSettings
from boxless.localization.transfer.evidence import judge
from boxless.storage.image_arrays import ImageArrays, shard_of, write_image_arrays

CPU = torch.device("cpu")
MIL = MilSettings(rounds=3, folds=3, negatives=30, regularisation=1e-2)


def test_edge_boxes_find_a_square_and_fill_up_on_a_blank():
    rgb, settings = (
        np.full((100, 160, 3), 255, np.uint8),
        WindowSettings(count=20, long_side=160, smallest_area=0.005),
    )
    blank = propose(rgb, settings)
    assert (blank["windows"] == [0, 0, 1, 1]).all()
    assert not blank["objectness"].any()
    rgb[20:70, 80:140] = 0
    found = propose(rgb, settings)
    best = found["windows"][found["objectness"].argmax()]
    assert iou(best, np.array([0.5, 0.2, 0.875, 0.7]), inclusive=False) > 0.75


@given(st.lists(st.integers(-6, 18), min_size=2, max_size=2), st.integers(1, 6), st.integers(1, 6))
def test_pooling_equals_the_mean_of_an_enlarged_map(corner, half_width, half_height):
    cells = torch.arange(24.0).reshape(3, 4, 2) ** 2
    enlarged = np.pad(cells.numpy().repeat(4, 0).repeat(3, 1), [(20, 20), (20, 20), (0, 0)], "edge")
    x, y = corner
    window = torch.tensor([[x, y, x + 2 * half_width, y + 2 * half_height]]) / 12
    crop = enlarged[20 + y :, 20 + x :][: 2 * half_height, : 2 * half_width]
    wanted = crop.reshape(2, half_height, 2, half_width, 2).mean((1, 3)).reshape(4, 2)
    assert pool(cells, window, 2)[0].numpy() == pytest.approx(wanted, abs=1e-2)


def test_the_shard_count_changes_no_array(tmp_path):
    images = pd.DataFrame({"image": ["a", "b", "c"]})
    shards = [f"{number}-of-5" for number in range(1, 6)]
    for shard in shards:
        names = shard_of(images, shard)["image"].tolist()
        write_image_arrays(names, ({"x": np.full(2, ord(n))} for n in names), tmp_path / shard)
    stored = ImageArrays([tmp_path / shard for shard in shards], "x")
    assert {name: stored[name].tolist() for name in stored} == {n: [ord(n)] * 2 for n in "abc"}


def test_a_cut_dinov2_equals_the_whole(tmp_path):
    from transformers import Dinov2Config, Dinov2Model

    config = Dinov2Config(hidden_size=8, num_hidden_layers=3, num_attention_heads=2, image_size=28)
    whole = Dinov2Model(config).eval()
    whole.save_pretrained(tmp_path)
    pixels = torch.randn(1, 3, 42, 42)
    for layers in (1, 12):
        cut = load_backbone(str(tmp_path), layers)
        torch.testing.assert_close(cut.tail(cut.trunk(pixels)), whole(pixels).last_hidden_state)
    assert cut.describe(np.zeros((9, 70, 3), np.uint8), 42)["map"].shape == (3, 3, 8)
    with pytest.raises(BoxlessError, match="multiple of the patch size"):
        cut.describe(np.zeros((9, 70, 3), np.uint8), 40)


def test_svms_solved_together_reach_their_own_optima():
    features, signs = torch.tensor([[1.0], [-1.0], [3.0]]), torch.tensor([1.0, -1, 1])
    shares = torch.tensor([[1.0, 0], [1, 1], [0, 1]])
    # Two points at ±d from their middle: w = 4d / (4d² + λ).
    found = fit_svms(features, signs, shares, 1.0, torch.zeros(2, 2))
    assert found.T.flatten().tolist() == pytest.approx([4 / 5, 0, 8 / 17, -8 / 17], abs=5e-3)


def bags(count=24, windows=8):
    """Each picture's object is one window, which shows faintly in the whole picture."""
    rng = np.random.default_rng(0)
    kinds, places = np.arange(count) % 2, rng.integers(1, windows, count)
    features = 0.1 * rng.normal(size=(count, windows, 6))
    features[np.arange(count), places, kinds] += 1
    features[np.arange(count), 0, kinds] += 0.4
    names = [f"{number:02d}" for number in range(count)]
    labels = pd.DataFrame({"image": names, "class_name": kinds.astype(str), "difficult": False})
    return labels, dict(zip(names, features.astype(np.float16), strict=True)), places


def test_mil_finds_the_objects_and_the_same_ones_twice():
    labels, regions, places = bags()
    first, second = (basic_mil(labels, regions, np.zeros((24, 8)), MIL, 0, CPU) for _ in range(2))
    assert first.argmax(1).tolist() == places.tolist()
    assert (first == second).all()
    prior = 2 * np.eye(8)[[3] * 24]
    assert (basic_mil(labels, regions, prior, MIL, 0, CPU).argmax(1) == 3).all()


def test_mil_learns_from_one_positive_but_not_without_a_negative():
    labels, regions, places = bags()
    assert basic_mil(labels[:1], regions, np.zeros((1, 8)), MIL, 0, CPU).argmax() == places[0]
    with pytest.raises(BoxlessError, match=r"Every training image holds: cat\."):
        basic_mil(labels.assign(class_name="cat"), regions, np.zeros((24, 8)), MIL, 0, CPU)


def test_a_far_window_may_be_an_instance_that_was_not_chosen():
    box = torch.tensor([[0, 0, 0.4, 0.4]])
    near, part, far = [0, 0, 0.4, 0.3], [0, 0, 0.2, 0.4 / 2], [0.6, 0.6, 1, 1]
    sample = sample_windows(torch.tensor([near, part, far]), box, torch.tensor([1]), 2, 8)
    assert sample.allowed.int().tolist() == [[0, 1, 0], [0, 1, 0], [0, 0, 1], [0, 1, 1]]
    moved = sample.windows[:2] + sample.shifts * shift_units(sample.windows[:2])
    torch.testing.assert_close(moved, box.expand(2, 4))


def test_every_window_of_a_picture_without_boxes_is_background():
    sample = sample_windows(torch.rand(5, 4), torch.zeros(0, 4), torch.zeros(0).long(), 2, 3)
    assert (sample.allowed.int().tolist(), len(sample.shifts)) == ([[0, 0, 1]] * 3, 0)


def test_the_matcher_counts_a_box_once_and_scales_by_the_picture():
    windows = np.array([[0, 0, 1, 1], [0, 0, 1, 1], [0, 0, 1 / 6 + 5 / 24, 1]])
    found = judge(windows, lambda some: some[:, 2] - some[:, 0])
    assert found == pytest.approx(np.array([[0.8, 1], [0.8, 1], [0.8, 0.25]]))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"experiments": {"mil": {"extends": "sttran_full"}}}, "boxless uses this name"),
        ({"datasets": {"voc07": {"compare": ["tst_ap"]}}}, "Did you mean 'tst_app'"),
        ({"datasets": {"voc07": {"localizer": "smal"}}}, "Did you mean 'small'"),
        ({"datasets": {"voc07": {"source": "coco07"}}}, "another dataset, with masks"),
        ({"localizers": {"small": {"mil": {"fold": 1}}}}, "Did you mean 'folds'"),
    ],
)
def test_faulty_settings_say_why(overrides, message):
    with pytest.raises(BoxlessError, match=message):
        Config.load(overrides=overrides).source("voc07")
