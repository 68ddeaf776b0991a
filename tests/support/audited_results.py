"""A small dataset's results as the rules would leave them, from made-up evidence."""

from dataclasses import fields
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import yaml
from PIL import Image
from scored_scenes import pair, vocabulary
from timed_scenes import events, spans

from boxless.config.configuration import Config
from boxless.core.boxes import CORNERS, unstack
from boxless.detection.shard import DETECTIONS_FILE
from boxless.grounding.attention_table import ATTENTION, map_columns
from boxless.grounding.candidates import candidates_of, class_evidence
from boxless.metrics.timing import match_events, timed_frames, timing, timing_over_seeds
from boxless.reports.page.scene_graphs import SceneGraphFiles, scene_graph_content
from boxless.reports.page.writing import write_report
from boxless.scene_graphs.audit.breakdown import precision_breakdown
from boxless.scene_graphs.audit.records import TABLES, LabelRecords
from boxless.scene_graphs.audit.sweep import baselines, quality_beside_class, threshold_sweep
from boxless.scene_graphs.corrections.applying import apply_corrections, counted
from boxless.scene_graphs.corrections.table import CORRECTIONS
from boxless.scene_graphs.labels.decision import Assignment
from boxless.scene_graphs.labels.partition import partition_by_evidence
from boxless.scene_graphs.labels.propagation import propagate
from boxless.scene_graphs.settings import Thresholds
from boxless.storage.csv_files import write_csv
from boxless.tables import (
    DETECTIONS,
    EVIDENCE,
    EXCLUSIONS,
    FOUND_EVENTS,
    FRAME_KEY,
    FRAMES,
    PAIRS,
    PICTURES,
    PREDICTIONS,
    RESAMPLES,
    TRUE_SPANS,
    TRUTH,
    WEAK_LABELS,
)
from boxless.workflow.stages.report import ReportPage

SCRIPT, FORMULA, DOLLARS = "<script>alert(1)</script>", "=1+1", r"$\nothing$ <!--"
WORDS = vocabulary(classes=("person", "cup", SCRIPT, FORMULA, DOLLARS))
THRESHOLDS = Thresholds(tau_r=0.3, tau_gs=0.2)
WIDTH, HEIGHT = 400, 120
LATER_FRAMES = range(2, 12)  # of empty.mp4
TRUE, FALSE = (60, 40, 80, 60), (300, 40, 320, 60)
LONE_PERSON = (5, 10, 45, 110)  # all that is detected in empty.mp4

# A video's class, predicate, reliability, and each candidate's box and score.
CASES = {
    "right.mp4": ("cup", "hold", 0.9, [(TRUE, 0.8), (FALSE, 0.1)]),
    "wrong.mp4": (SCRIPT, "watch", 0.9, [(TRUE, 0.3), (FALSE, 0.7)]),
    "unsure.mp4": (FORMULA, "hold", 0.1, [(TRUE, 0.5), (FALSE, 0.6)]),
    "missed.mp4": ("cup", "kick", 0.9, [(TRUE, 0.1999)]),
    "empty.mp4": (DOLLARS, "hold", 0.9, []),
}


def scene(boxes=True):
    """One label a video. The confident candidate is the false one, wherever there is one."""
    labels, pairs, evidence = [], [], []
    for video, (name, predicate, reliability, candidates) in CASES.items():
        labels.append(pair(TRUE, video=video, object_class=name, predicates=[predicate], label=0))
        for number, (box, score) in enumerate(candidates, 1):
            row = pair(box, video=video, object_class=name, object=number, label=0)
            pairs.append(row | {"object_confidence": number / 2, "width": WIDTH, "height": HEIGHT})
            evidence.append(row | {"reliability": reliability, "score": score})
    # One detection, repeated under a second class.
    pairs.append(pairs[0] | {"object": 3, "object_class": FORMULA})
    return SimpleNamespace(
        labels=WEAK_LABELS.from_rows(labels),
        truth=TRUTH.from_rows(labels if boxes else []),
        pairs=PAIRS.from_rows(pairs).sort_values(["video", "object"], ignore_index=True),
        evidence=EVIDENCE.from_rows(evidence),
    )


def said(verdict, box, video="v", **changes):
    """A row of CORRECTIONS, but for its number."""
    plain = {"verdict": verdict, "predicates": "", "review": False}
    return pair(box, video=video, **plain | changes)


def numbered(*corrections):
    return CORRECTIONS.from_rows(row | {"row": n} for n, row in enumerate(corrections, 2))


def records_of(scene, abstains=False, corrections=(), words=WORDS):
    corrections = numbered(*corrections)
    evidence, _ = apply_corrections(corrections, scene.evidence, scene.pairs, scene.labels, words)
    pairs, labels = partition_by_evidence(
        scene.pairs, scene.labels, evidence, THRESHOLDS, abstains=abstains
    )
    stored = scene.evidence, ATTENTION.from_rows(), scene.truth, PICTURES.from_rows()
    return LabelRecords(labels, pairs, *stored, words, THRESHOLDS, corrections)


def by_class(made):
    evidence = EVIDENCE.concat([class_evidence(candidates_of(made.labels, made.pairs))])
    return SimpleNamespace(**vars(made) | {"evidence": evidence})


def write_results(boxes=True, corrections=(), made=None, **settings):
    """Fill the working directory. Returns the files and settings of the rule `report_page`."""
    dataset = {"format": "table", "root": str(Path("mine").resolve()), "shards": 1}
    dataset["matcher"] = "groundingdino"
    dataset["corrections"] = str(Path("mine.csv").resolve()) if corrections else None
    layer = {"datasets": {"mine": dataset}, "compare": ["sttran_full"], **settings}
    Path("config.yaml").write_text(yaml.safe_dump(layer))
    stage = ReportPage(Config.load(), "mine")
    files = {
        name: [Path(path) for path in paths] if isinstance(paths, list) else Path(paths)
        for name, paths in stage.inputs().items()
    }
    made, settings = made or scene(boxes), stage.settings()
    for matching in settings["matchings"]:
        own = by_class(made) if "baseline" in matching["experiments"][0] else made
        _write_labels(own, records_of(own, corrections=corrections), matching, files)
    _write_sweep(made, files)
    _write_models(made, files)
    write_timing(files, FRAMES.from_rows(), spans(), events())
    _write_pictures(made, paths_of(settings["matchings"][0]["files"]))
    return files, settings


def write_page(files, settings, page=Path("report.html")):
    own = SceneGraphFiles(**{field.name: files[field.name] for field in fields(SceneGraphFiles)})
    content = scene_graph_content(own, settings)
    write_report("mine", settings, files["splits"], files["exclusions"], content, page)
    return page.resolve()


def write_timing(files, frames, true, found):
    """Every experiment finds the same events, and scores all frames alike."""
    FRAMES.write(frames, files["frames"])
    TRUE_SPANS.write(true, files["true_spans"])
    found = match_events(found, true)
    table, resamples = timing(PREDICTIONS.from_rows(), found, timed_frames(frames), true, WORDS)
    for path in files["timing_resamples"]:
        RESAMPLES.write(resamples, path)
    for figures, listed in zip(files["timing"], files["found_events"], strict=True):
        write_csv(timing_over_seeds([table]), figures)
        FOUND_EVENTS.write(found, listed)


def _write_labels(made, records, matching, files):
    own, partition, truth = paths_of(matching["files"]), records.partition, made.truth
    WORDS.write(own.vocabulary)
    for name, table in TABLES.items():
        for path in as_paths(getattr(own, name)):
            table.write(getattr(records, name), path)
    detections = unstack(made.pairs, FRAME_KEY).assign(detector_label="")
    lone = {"video": "empty.mp4", "frame": 1, "class_name": "person", "detection": 0}
    lone |= dict(zip(CORNERS, LONE_PERSON, strict=True))
    detections = DETECTIONS.concat([detections, DETECTIONS.from_rows([lone])])
    DETECTIONS.write(detections, Path(*own.proposals, DETECTIONS_FILE))

    frames = made.labels.drop_duplicates(FRAME_KEY).assign(split="train", labelled=True)
    later = [frames.assign(frame=frame, labelled=False) for frame in LATER_FRAMES]
    frames = pd.concat([frames, *(rows[rows.video == "empty.mp4"] for rows in later)])
    frames = frames[[*FRAME_KEY, "split", "labelled"]].astype({"frame": "int32"}).assign(stretch=0)
    frames = frames.assign(time=None, duration=None, outside_spans=False)
    trained_on, dropped = propagate(
        partition, made.pairs, detections, frames, WORDS, made.labels, PICTURES.from_rows()
    )
    counts = counted(records.applied.rows.effect)
    quality = quality_beside_class(partition, made.labels, truth, WORDS, "m", counts)
    for name in matching["experiments"]:
        folder = Path("results/mine", name)
        write_csv(quality, folder / "pseudo_label_quality.csv")
        EXCLUSIONS.write(dropped, folder / "training_exclusions.parquet")
    if files["breakdown"].parent == own.partition.parent:
        known = records.decisions, partition, trained_on, made.pairs, truth, WORDS
        write_csv(precision_breakdown(*known), files["breakdown"])


def paths_of(files):
    return SimpleNamespace(
        **{
            key: list(map(Path, names)) if isinstance(names, list) else Path(names)
            for key, names in files.items()
        }
    )


def as_paths(paths):
    return paths if isinstance(paths, list) else [paths]


def _write_sweep(made, files):
    known = made.pairs, made.labels, made.truth, WORDS
    matching = Assignment(made.evidence, abstains=False)
    write_csv(threshold_sweep(matching, *known, THRESHOLDS, "groundingdino"), files["sweep"])
    write_csv(baselines(*known), files["baselines"])


def _write_models(made, files):
    """The last model's predictions are whole, and each before it lacks one more video."""
    TRUTH.write(made.truth, files["truth_test"])
    scored = made.pairs.assign(affinity=0.5, probabilities=[[0.8, 0.2, 0.1]] * len(made.pairs))
    for lacking, path in enumerate(reversed(files["predictions"])):
        kept = scored.video.isin(made.truth.video.unique()[lacking:])
        PREDICTIONS.write(scored[kept], path)
    losses = pd.DataFrame({"epoch": [1, 2], "step": [5, 10], "total": [2, 1], "ranking": np.nan})
    for teachers, students in zip(files["teacher_losses"], files["losses"], strict=True):
        write_csv(losses, teachers)
        write_csv(losses.head(0), students)
    write_csv(pd.DataFrame({"split": ["train"], "videos": [5], "frames": [15]}), files["splits"])
    dropped = EXCLUSIONS.from_rows([{"video": SCRIPT, "label": SCRIPT, "reason": SCRIPT}])
    of_annotations, of_frames = files["exclusions"]
    EXCLUSIONS.write(dropped, of_annotations)
    EXCLUSIONS.write(dropped.head(0), of_frames)


def _write_pictures(made, files):
    """Noise, which is costly to store. missed.mp4 was unreadable; wrong.mp4 has attention."""
    random = np.random.default_rng(0)
    videos = made.labels.video.unique()
    rows = [{"video": v, "frame": 1, "path": f"{v}.png"} for v in videos if v != "missed.mp4"]
    for row in rows:
        Image.fromarray(random.integers(256, size=(HEIGHT, WIDTH, 3), dtype="uint8")).save(
            row["path"]
        )
    PICTURES.write(PICTURES.from_rows(rows), *files.pictures)
    across = np.linspace(0, 1, 20)[None].repeat(6, axis=0)
    maps = [("subject", "person that is watching.", 1 - across), ("object", f"{SCRIPT}.", across)]
    key = {"video": "wrong.mp4", "frame": 1, "label": 0}
    attention = [key | {"role": role, "prompt": text} | map_columns(m) for role, text, m in maps]
    ATTENTION.write(ATTENTION.from_rows(attention), *files.attention)


def crowded_scene(seed, frames):
    """Two labels and about four candidates a frame, with rivals, ties and frames without truth."""
    random = np.random.default_rng(seed)
    labels, pairs, evidence = [], [], []
    subjects, objects = [(0, 0, 50, 100), (200, 0, 250, 100)], [TRUE, FALSE, (100, 0, 130, 30)]
    for number in range(frames):
        place = {"video": f"v{number:05d}"}
        classes = random.choice(["cup", FORMULA], 2).tolist()
        own = [
            pair(objects[random.integers(3)], subjects[s], subject=s, object=2 + o, **place)
            | {"object_class": classes[o], "object_confidence": random.random()}
            for s in range(2 if number % 3 else 1)
            for o in range(2)
        ]
        pairs += own
        for label, name in enumerate(classes):
            row = pair(objects[label], subjects[random.integers(2)], object_class=name, **place)
            labels.append(row | {"label": label})
            found = {"label": label, "reliability": random.integers(10) / 10}
            evidence += [
                row | found | {"score": random.integers(10) / 10}
                for row in own
                if row["object_class"] == name
            ]
    return SimpleNamespace(
        labels=WEAK_LABELS.from_rows(labels),
        truth=TRUTH.from_rows(labels[4:]),
        pairs=PAIRS.from_rows(pairs),
        evidence=EVIDENCE.from_rows(evidence),
    )
