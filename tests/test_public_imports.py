"""The manual's Python examples, with the imports that it shows."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from kept_work import write_shard
from scored_scenes import pair, table, vocabulary
from tiny_models import scene

from boxless import tables
from boxless.config.configuration import Config
from boxless.data.formats.action_genome import VOCABULARY
from boxless.data.media.pictures import write_picture
from boxless.grounding import attention_table


@pytest.fixture(autouse=True)
def empty_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_recall_from_python():
    from boxless.metrics.recall import evaluate
    from boxless.tables import PREDICTIONS, TRUTH
    from boxless.vocabulary import Vocabulary

    tables.PREDICTIONS.write(table(tables.PREDICTIONS, pair()), Path("predictions.parquet"))
    tables.TRUTH.write(table(tables.TRUTH, pair(), pair(frame=2)), Path("truth.parquet"))
    vocabulary().write(Path("vocabulary.json"))

    scored = evaluate(
        PREDICTIONS.read(Path("predictions.parquet")),
        TRUTH.read(Path("truth.parquet")),
        Vocabulary.read(Path("vocabulary.json")),
    )

    for rows in (scored.recall, scored.by_predicate, scored.by_object_class):
        assert set(rows["recall"][rows["constraint"] == "with"].dropna()) == {50}


def test_the_cache_of_proposals():
    from boxless.detection.cache import ProposalCache, read_detections, read_pairs

    write_picture(scene(), Path("a.png"))
    pictures = tables.PICTURES.from_rows([{"video": "001YG.mp4", "frame": 1, "path": "a.png"}])
    settings, shard = Config.load().proposals("demo", "pixels"), Path("proposals/0")
    write_shard(pictures, VOCABULARY, settings, shard)

    manifests = Path("proposals").glob("*/shard.json")
    cache = ProposalCache([manifest.parent for manifest in manifests])
    rows = np.flatnonzero(cache.pairs["video"] == "001YG.mp4")
    subjects, objects, unions = cache.features(rows)

    assert len(subjects) == len(objects) == len(unions) == len(rows) > 0
    pd.testing.assert_frame_equal(read_pairs([shard]), cache.pairs)
    assert {"person", "book", "chair"} <= set(read_detections([shard])["class_name"])


def test_stored_attention_maps():
    from boxless.grounding.attention_table import ATTENTION, attention_map

    fused, path = np.array([[0, 0.2, 1], [1, 0.4, 0]]), Path("attention.parquet")
    stored = table(attention_table.ATTENTION, pair() | attention_table.map_columns(fused))
    attention_table.ATTENTION.write(stored, path)

    np.testing.assert_allclose(attention_map(ATTENTION.read(path).iloc[0]), fused, atol=1e-6)
