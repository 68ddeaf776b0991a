import numpy as np
import pytest
from scored_scenes import CUP, LEFT, vocabulary
from timed_scenes import frames

from boxless.detection.cache import read_pairs
from boxless.detection.frame_proposals import FrameProposals, candidate_pairs
from boxless.detection.shard import write_proposals
from boxless.scene_graphs.prediction.stored import stored_events
from boxless.storage.shards import in_shard, shard_names

WORDS = vocabulary()


def seen(video, frame, count):
    """A frame with nothing, with a person, or with a person and a cup."""
    names = ["person", "cup"][:count]
    boxes = np.ones(count, np.float32), np.array([LEFT, CUP], np.float32)[:count]
    pairs, features = candidate_pairs(names, WORDS), np.ones((count, 4), np.float16)
    return FrameProposals(video, frame, 400, 120, names, names, *boxes, *pairs, features)


@pytest.mark.parametrize("shard_count", [1, 3])
@pytest.mark.parametrize(
    ("counts", "shots", "expected"),
    [
        ("222222", "000000", [[0, 6]]),
        ("222222", "000111", [[0, 3], [3, 6]]),
        ("012122", "000000", [[1.5, 6]]),
        ("011110", "000000", []),
    ],
)
def test_events_outlast_a_miss_and_end_at_a_cut(tmp_path, shard_count, counts, shots, expected):
    shards = [tmp_path / name for name in shard_names(shard_count)]
    proposals = [seen("v", frame, int(count)) for frame, count in enumerate(counts, 1)]
    for shard in shards:
        write_proposals(proposals if in_shard("v", shard.name) else [], shard)
    pairs = read_pairs(shards)
    predictions = pairs.assign(affinity=np.nan, probabilities=[[0.8, 0.2, 0.1]] * len(pairs))
    found = stored_events(predictions, frames(6).assign(shot=list(map(int, shots))), shards, WORDS)
    assert found[["start", "end"]].to_numpy().tolist() == expected
    assert found.predicate.tolist() == ["hold"] * len(expected)
