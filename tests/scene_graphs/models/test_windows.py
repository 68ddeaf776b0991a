import re
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import small_models as small
import torch

from boxless.config.configuration import Config
from boxless.detection.cache import _ShardedArray
from boxless.scene_graphs.models import dsgdetr, gated_attention, sequences
from boxless.scene_graphs.models import windows as cutting
from boxless.scene_graphs.models.prediction import predict_test_split
from boxless.scene_graphs.models.windows import (
    WINDOW_FRAMES,
    WINDOW_PAIRS,
    most_uncut_pairs,
    windows,
)
from boxless.scene_graphs.training.clips import TrainingClips
from boxless.scene_graphs.training.objectives import Objective
from boxless.storage.arrays import growing_arrays
from boxless.tables import FRAME_KEY, PAIR_KEY


def windows_of(sizes):
    frames = np.repeat(np.arange(len(sizes)), sizes)
    return frames, windows(np.arange(len(frames)), frames)


def training_clips(cache, pairs=None, negatives=None, **more):
    pairs = small.training_pairs(cache) if pairs is None else pairs
    return TrainingClips(
        pairs, cache, small.VOCABULARY, negatives_per_frame=negatives, single_frames=False, **more
    )


@pytest.mark.parametrize("sizes", [[99] * 121, [1] * 128, [5000]])
def test_action_genomes_largest_clip_and_a_lone_frame_stay_whole(sizes):
    frames, [window] = windows_of(sizes)
    assert (window.rows.tolist(), window.repeated) == (list(range(len(frames))), 0)


@pytest.mark.parametrize(("length", "most"), [(129, 3), (3600, 33), (15, 856), (40, 3000)])
def test_windows_are_bounded_overlap_by_a_frame_and_give_each_pair_once(length, most):
    frames, found = windows_of(np.random.default_rng(0).integers(1, most + 1, length))
    own = np.concatenate([rows[repeated:] for rows, repeated in found])
    assert own.tolist() == list(range(len(frames)))
    for rows, _ in found:
        assert 2 <= len(set(frames[rows])) <= WINDOW_FRAMES + 1
        assert len(rows) < WINDOW_PAIRS + 2 * most
    for before, (rows, repeated) in pairwise(found):
        assert (
            rows[:repeated].tolist() == np.flatnonzero(frames == frames[before.rows[-1]]).tolist()
        )


@pytest.mark.parametrize(
    "sizes", [[3, 2, 4, 0, 2, 3, 0, 0, 1, 5, 2], [0, 2, 0, 3, 1, 2], [2, 0, 3, 1]]
)
@pytest.mark.parametrize("window_frames", [1, 3])
def test_windows_change_no_prediction_of_sttran(sizes, window_frames, monkeypatch):
    cache, model, seen = small.cache([sizes, [2, 2]]), small.model(), []
    frames = small.cache([[1] * len(sizes), [1, 1]]).pairs[FRAME_KEY].assign(split="test")
    whole = predict_test_split(model, cache, frames, small.CPU)
    monkeypatch.setattr(cutting, "WHOLE_FRAMES", 2)
    monkeypatch.setattr(cutting, "WINDOW_FRAMES", window_frames)
    model.register_forward_pre_hook(lambda _, given: seen.append(len(given[0].frame.unique())))
    cut = predict_test_split(model, cache, frames, small.CPU)
    assert max(seen) <= window_frames + 1
    assert cut[PAIR_KEY].equals(whole[PAIR_KEY])
    for column in ("probabilities", "affinity"):
        np.testing.assert_allclose(cut[column].tolist(), whole[column].tolist(), atol=1e-6)


def test_no_clip_crosses_a_cut():
    cache, model = small.cache([[2] * 6]), small.model()
    frames = cache.pairs[FRAME_KEY].drop_duplicates().assign(split="test", shot=[0, 0, 0, 1, 1, 1])
    cut = predict_test_split(model, cache, frames, small.CPU)
    apart = [predict_test_split(model, cache, own, small.CPU) for _, own in frames.groupby("shot")]
    whole = predict_test_split(model, cache, frames.drop(columns="shot"), small.CPU)
    np.testing.assert_allclose(cut.probabilities.tolist(), pd.concat(apart).probabilities.tolist())
    assert not np.allclose(cut.probabilities.tolist(), whole.probabilities.tolist())

    clips = training_clips(cache, small.training_pairs(cache).merge(frames[[*FRAME_KEY, "shot"]]))
    positions = [clips.batch([n], small.CPU)[0].position.tolist() for n in range(len(clips))]
    assert positions == [[0, 0, 1, 1, 2, 2]] * 2


def test_an_epoch_takes_all_of_a_long_video_in_short_clips():
    cache = small.cache([[2] * 200])
    clips = training_clips(cache)
    positions = [clips.batch([i], small.CPU)[0].position.unique() for i in range(len(clips))]
    assert max(map(len, positions)) == WINDOW_FRAMES + 1
    assert torch.cat(positions).unique().tolist() == list(range(200))

    pairs = small.training_pairs(cache)
    early = pairs.assign(positive=pairs.positive & (pairs.frame < 10))
    assert len(training_clips(cache, early)) == 1  # a clip with no match has no finite loss


@pytest.mark.parametrize("clips_per_step", [1, 4])
def test_the_windows_of_a_step_share_its_pairs(clips_per_step, monkeypatch):
    monkeypatch.setattr(cutting, "WINDOW_PAIRS", 48)
    cache = small.cache([[3] * 129])
    clips = training_clips(cache, clips_per_step=clips_per_step)
    batch, _ = clips.batch(range(clips_per_step), small.CPU)
    assert len(batch) == 48 + 3 * clips_per_step  # and each window's repeated frame


def test_a_student_asks_for_the_memory_of_its_largest_uncut_step(tmp_path):
    config = Config.load(overrides={"datasets": {"ag": {"preset": "small"}}})
    training, file = config.experiment("ag", "sttran_full").training, tmp_path / "pairs.parquet"
    assert most_uncut_pairs(file, training) == 0
    lengths = [129, 128, 3, 20, 10, 5]
    rows = [(v, f, n < 2) for v, size in enumerate(lengths) for f in range(size) for n in range(40)]
    pd.DataFrame(rows, columns=["video", "frame", "positive"]).to_parquet(file)
    assert most_uncut_pairs(file, training) == (128 + 20 + 10 + 5) * (2 + 32)
    everything = training.model_copy(update={"negatives_per_frame": None, "clips_per_step": 1})
    assert most_uncut_pairs(file, everything) == 128 * 40
    file.write_text("damaged")
    assert most_uncut_pairs(file, training) == 0


def test_negatives_that_a_step_leaves_out_do_not_cut_a_clip(monkeypatch):
    monkeypatch.setattr(cutting, "WHOLE_PAIRS_A_FRAME", 1)
    monkeypatch.setattr(cutting, "WINDOW_PAIRS", 10)
    cache = small.cache([[10] * 4])
    assert [len(training_clips(cache, negatives=n)) for n in (2, None)] == [1, 3]


@pytest.mark.parametrize("name", ["sttran_full", "dsgdetr_full", "sttran_baseline"])
def test_long_sequences_give_the_same_gradients_and_keep_no_attention_weights(name, monkeypatch):
    batch, labels = training_clips(small.cache([[7, 5, 8]])).batch([0], small.CPU)

    def step():
        model, shapes = small.model(name), []
        torch.manual_seed(0)
        with torch.autograd.graph.saved_tensors_hooks(
            lambda kept: (shapes.append(kept.shape), kept)[1], lambda kept: kept
        ):
            loss = Objective(model, None)(batch, labels)["total"]
        loss.backward()
        heads = model.blueprint.recipe.model.heads
        weights = [s for s in shapes if len(s) == 4 and s[1] == heads and s[2] == s[3] > 7]
        return [weight.grad for weight in model.parameters()], weights

    plain, weights = step()
    assert weights
    monkeypatch.setattr(sequences, "LONG_SEQUENCE", 2)
    monkeypatch.setattr(dsgdetr, "LONG_CLASS_SEQUENCE", 2)
    monkeypatch.setattr(gated_attention, "QUERIES_AT_ONCE", 64)
    assert not step()[1]
    monkeypatch.setattr(gated_attention, "QUERIES_AT_ONCE", 4)
    torch.testing.assert_close(step()[0], plain)


@pytest.mark.skipif(not Path("/proc/self/smaps").exists(), reason="needs Linux")
def test_features_that_were_read_do_not_stay_resident(tmp_path):
    with growing_arrays(tmp_path, "rows.f16") as add:
        add("rows.f16", np.ones((500, 2048)))
    array = _ShardedArray([tmp_path], "rows.f16")
    assert array.take(np.arange(500)).all()
    mappings = Path("/proc/self/smaps").read_text()
    assert (
        re.search(rf"{re.escape(str(tmp_path))}/rows.f16.*?Rss: +(\d+)", mappings, re.S)[1] == "0"
    )
