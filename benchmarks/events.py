"""python -m benchmarks.events: tracks and events against the demo's truth, after `make demo`.

It reports on the test videos. With --search, it ranks settings on the training videos.
"""

import argparse
import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise, product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from scipy.optimize import linear_sum_assignment

from benchmarks.demo_truth import VIDEOS, Things, Video, demo_video, long_video
from boxless import Predictor
from boxless.core.boxes import iou
from boxless.data.demo.practice import Span
from boxless.data.media.decoding import probe_video
from boxless.detection.frame_proposals import FrameProposals
from boxless.scene_graphs.prediction import DEFAULT_THRESHOLD
from boxless.scene_graphs.prediction.events import EventFinder
from boxless.scene_graphs.prediction.graphs import SceneGraph
from boxless.scene_graphs.prediction.tracks import Tracker

SAME_BOX, SAME_SPAN = 0.3, 0.5  # IoU; the post may hide much of a box
# Runs of frames above a threshold, on our tracks. Its threshold is the best of the search.
EACH_FRAME = {"threshold": 0.2, "radius": 0, "release": 1, "shortest": 0, "patience": 0}
THRESHOLDS = [0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5]
# Nothing here leaves for good or lasts under two seconds, so more reach, patience and radius would
# always seem better. Their grids end at the most that real video can bear.
TRACKERS = {
    "reach": [0.1, 0.2],
    "momentum": [0, 0.5, 1],
    "likeness": [0, 2],
    "seniority": [0, 0.5],
    "patience": [1, 3],
}
FINDERS = {
    "threshold": THRESHOLDS[1:],
    "radius": [0, 0.5, 1],
    "release": [0.25, 0.5, 1],
    "shortest": [0, 0.75],
}


class Seen(NamedTuple):
    """What the model made of a video."""

    video: Video
    duration: float
    proposals: list[FrameProposals]
    graphs: list[SceneGraph]
    identities: list[dict[int, int]]  # of each graph: the true thing, by an entity's id


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.events", description=__doc__)
    parser.add_argument("--results", type=Path, default=Path("results/demo"))
    parser.add_argument("--search", action="store_true")
    options = parser.parse_args()
    torch.set_num_threads(1)
    sets = predicted(options.results, "train" if options.search else "test")
    for table in search(sets) if options.search else report(sets):
        print(table.round(3).to_string(index=False), end="\n\n")


def predicted(results: Path, split: str) -> dict[str, list[Seen]]:
    predictor, numbers = Predictor(results / "sttran_full/model"), range(VIDEOS[split])
    own = [demo_video(results / "source", split, number) for number in numbers]
    with tempfile.TemporaryDirectory() as scratch:
        return {
            "demo": [see(predictor, video, 0.5) for video in own],
            "demo, every frame": [see(predictor, video, 0) for video in own],
            "long": [see(predictor, long_video(Path(scratch), split, n), 0.5) for n in numbers],
        }


def see(predictor: Predictor, video: Video, interval: float) -> Seen:
    proposals = [sample.proposals for sample in predictor._samples(video.path, interval)]
    identities = [_identities(found, video.frames[found.frame - 1]) for found in proposals]
    graphs = list(predictor.predict(video.path, interval))
    return Seen(video, probe_video(video.path).duration, proposals, graphs, identities)


def report(sets: dict[str, list[Seen]]) -> list[pd.DataFrame]:
    tracks = [{"videos": name, **track_figures(seen)} for name, seen in sets.items()]
    methods = {
        f"each frame at {threshold}": EACH_FRAME | {"threshold": threshold}
        for threshold in (EACH_FRAME["threshold"], DEFAULT_THRESHOLD)
    }
    events = [
        {"videos": name, "method": method, **event_figures(seen, **settings)}
        for name, seen in sets.items()
        for method, settings in (methods | {"events": {}}).items()
    ]
    return [pd.DataFrame(tracks), pd.DataFrame(events)]


def search(sets: dict[str, list[Seen]]) -> list[pd.DataFrame]:
    """The best ten of each grid, by the mean over the sets. Events use the present tracker."""

    def best(grid, figures, name):
        rows = []
        for values in product(*grid.values()):
            settings = dict(zip(grid, values, strict=True))
            scores = {kind: figures(seen, **settings)[name] for kind, seen in sets.items()}
            rows.append(settings | scores | {name: np.mean(list(scores.values()))})
        return pd.DataFrame(rows).sort_values(name, ascending=False, kind="stable").head(10)

    each_frame = {name: [value] for name, value in EACH_FRAME.items()} | {"threshold": THRESHOLDS}
    return [
        best(TRACKERS, track_figures, "idf1"),
        best(each_frame, event_figures, "f1"),
        best(FINDERS, event_figures, "f1"),
    ]


def track_figures(videos: Sequence[Seen], **settings: float) -> dict[str, float]:
    tracks = []
    for seen in videos:
        tracker, frames = Tracker(**settings), zip(seen.graphs, seen.proposals, strict=True)
        tracks.append([tracker.follow(graph.time, found) for graph, found in frames])
    return score_tracks(videos, tracks)


def score_tracks(videos: Sequence[Seen], tracks: list[list[list[int]]]) -> dict[str, float]:
    """A switch is a thing whose track is not the one that it last had. `idf1` is the share of
    sightings on the right track, when each thing is given one track of its own."""
    things = sightings = switches = right = 0
    for seen, frames in zip(videos, tracks, strict=True):
        history = _histories(seen, frames)
        numbers = sorted(set().union(*history.values()))
        counts = np.array([[own.count(n) for n in numbers] for own in history.values()])
        things, sightings = things + len(history), sightings + counts.sum()
        switches += sum(a != b for own in history.values() for a, b in pairwise(own))
        right += counts[linear_sum_assignment(counts, maximize=True)].sum()
    figures = {"things": things, "sightings": sightings, "switches": switches}
    return figures | {"idf1": right / sightings}


def event_figures(videos: Sequence[Seen], **settings: float) -> dict[str, float]:
    """An event is right if it has a true span's things, predicate and time. Each counts once."""
    true = found = right = 0
    for seen in videos:
        finder, votes = EventFinder(**settings), defaultdict(Counter)
        for graph, identities in zip(seen.graphs, seen.identities, strict=True):
            finder.add(graph)
            for entity in graph.entities:
                votes[entity.track][identities.get(entity.id)] += 1
        thing = {track: own.most_common(1)[0][0] for track, own in votes.items()}
        events, left = finder.finish(seen.duration), set(seen.video.spans)
        for e in events:
            span = Span(thing[e.subject_track], e.predicate, thing[e.object_track], e.start, e.end)
            if same := sorted(other for other in left if _is_same(span, other)):
                left.remove(same[0])
        true, found = true + len(seen.video.spans), found + len(events)
        right += len(seen.video.spans) - len(left)
    shares = {"precision": right / max(found, 1), "recall": right / true}
    return {"true": true, "found": found, **shares, "f1": 2 * right / (true + found)}


def _is_same(a: Span, b: Span) -> bool:
    shared = min(a.end, b.end) - max(a.start, b.start)
    return a[:3] == b[:3] and shared >= SAME_SPAN * (max(a.end, b.end) - min(a.start, b.start))


def _identities(found: FrameProposals, things: Things) -> dict[int, int]:
    overlaps = iou(found.boxes_xyxy[:, None], things.boxes_xyxy, inclusive=False)
    overlaps *= np.array(found.classes, str)[:, None] == np.array(things.classes)
    matches = zip(*linear_sum_assignment(overlaps, maximize=True), strict=True)
    return {row: thing for row, thing in matches if overlaps[row, thing] >= SAME_BOX}


def _histories(seen: Seen, frames: list[list[int]]) -> dict[int, list[int]]:
    """The tracks that each true thing had, in turn."""
    history = defaultdict(list)
    for tracks, identities in zip(frames, seen.identities, strict=True):
        for row, thing in identities.items():
            history[thing].append(tracks[row])
    return history


if __name__ == "__main__":
    main()
