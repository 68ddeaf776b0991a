"""Events for ELAN, BORIS and players of subtitles."""

import shutil
from itertools import pairwise

import pandas as pd
import pytest
from annotation_files import read
from coded_files import spans_of, with_videos
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pympi import Eaf

from boxless.data.coding.files import label_files
from boxless.scene_graphs.prediction import Export
from boxless.scene_graphs.prediction.events import Event
from boxless.scene_graphs.prediction.exports import export_events
from boxless.scene_graphs.prediction.sources import Source

VIDEO = "videos/day 1/é 100%.mp4"
TRIPLETS = [
    ("person", "holding", "cup"),
    ("person", "falling", ""),
    ("traffic light", "in_front_of", "rocking chair"),
    ("=a <b>", "hold & {keep}", "vitamin a"),
    ("person", "holding", ""),  # which would be a slip in a typed table
]


def event(words, start, end, tracks=(1, 2)):
    subject, predicate, object_ = words
    text = " ".join(words).strip()
    return Event(subject, tracks[0], predicate, object_, tracks[1], start, end, 0.5, text)


CUPS = [event(TRIPLETS[0], 1, 4.5), event(TRIPLETS[0], 2, 6, (1, 3))]
SPANS = st.sets(st.integers(0, 12_000), min_size=2, max_size=2).map(sorted)


@pytest.fixture
def source(tmp_path):
    with_videos(tmp_path / "study", VIDEO)
    return Source(tmp_path / "study" / VIDEO, tmp_path / "out/clip")


def as_labels(source, events):
    root = source.file.parents[2]
    [file] = export_events(source, events, [Export.EAF])
    shutil.copy(file, root)
    return root, Eaf(file)


@settings(
    max_examples=10,
    deadline=None,
    derandomize=True,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(st.tuples(st.sampled_from(TRIPLETS), SPANS), min_size=1, max_size=12))
def test_an_eaf_is_read_back_as_the_same_spans(source, drawn):
    spans = [(words, start / 1000, end / 1000) for words, (start, end) in drawn]
    root, document = as_labels(source, [event(*each, (n, 20)) for n, each in enumerate(spans)])
    assert spans_of(root) == sorted((VIDEO, *words, start, end) for words, start, end in spans)
    for tier in document.get_tier_names():
        annotations = sorted(document.get_annotation_data_for_tier(tier))
        assert all(one[1] <= other[0] for one, other in pairwise(annotations))


def test_two_tracks_are_read_back_as_two_things_and_the_video_is_linked(source):
    root, document = as_labels(source, CUPS)
    assert read("table", root).weak_labels.groupby("frame").size().max() == 2
    [link] = document.get_linked_files()
    assert link["MEDIA_URL"] == f"file://{source.file}"
    assert link["RELATIVE_MEDIA_URL"] == f"../study/{VIDEO}"


def test_the_table_for_boris_has_a_row_for_each_start_and_stop(source):
    events = [*CUPS, event(TRIPLETS[1], 4.5, 5), event(TRIPLETS[3], 7, 8)]
    [file] = export_events(source, events, [Export.BORIS])
    rows = pd.read_excel(file).fillna("")
    assert [rows.columns.tolist(), *rows.to_numpy().tolist()] == [
        ["time", "subject", "code", "modifier", "comment"],
        [1, "person #1", "holding", "cup #2", "score 0.50"],
        [2, "person #1", "holding", "cup #3", "score 0.50"],
        [4.5, "person #1", "holding", "cup #2", ""],
        [4.5, "person #1", "falling", "", "score 0.50"],
        [5, "person #1", "falling", "", ""],
        [6, "person #1", "holding", "cup #3", ""],
        [7, "=a <b> #1", "hold & {keep}", "vitamin a #2", "score 0.50"],
        [8, "=a <b> #1", "hold & {keep}", "vitamin a #2", ""],
    ]


def test_subtitles_keep_the_words_as_text(source):
    events = [event(("a <b>", "--> {x}", r"c\n"), 3600.25, 3601), event(TRIPLETS[1], 0, 1.5)]
    [file] = export_events(source, events, [Export.VTT])
    assert file.read_text().split("\n\n") == [
        "WEBVTT",
        "1\n00:00:00.000 --> 00:00:01.500\nperson falling",
        "2\n01:00:00.250 --> 01:00:01.000\na &lt;b&gt; --&gt; {x} c&#92;n",
        "",
    ]


@pytest.mark.parametrize("kind", Export)
def test_only_an_untouched_export_is_replaced(source, kind, caplog):
    [file] = export_events(source, [], [kind, kind])
    empty = file.read_bytes()
    assert export_events(source, CUPS, [kind]) == [file]
    assert file.read_bytes() != empty

    file.write_bytes(edited := file.read_bytes() + b"\n")
    assert export_events(source, CUPS, [kind]) == []
    assert f"{file} is your own, or was edited" in caplog.text
    assert file.read_bytes() == edited
    file.unlink()
    assert export_events(source, CUPS, [kind]) == [file]


def test_a_users_own_coding_beside_the_video_is_kept(source):
    beside = Source(source.file, source.file.with_suffix(""))
    beside.result(".eaf").write_text("a week's work")
    assert export_events(beside, CUPS, [Export.EAF, Export.VTT]) == [beside.result(".vtt")]
    assert beside.result(".eaf").read_text() == "a week's work"


@pytest.mark.parametrize("out", [".", "videos/day 1", "videos/found", "labels"])
def test_an_export_within_a_dataset_is_no_label_until_it_is_edited(source, out):
    root = source.file.parents[2]
    files = export_events(Source(source.file, root / out / "clip"), CUPS, Export)
    assert label_files(root)[1:] == (None, [], None, [])
    files[0].write_text(files[0].read_text().replace("cup", "mug"))
    assert label_files(root).labels == files[:1]


def test_a_picture_has_no_exports(tmp_path):
    assert export_events(Source(tmp_path / "a.png", tmp_path / "a"), [], Export) == []
