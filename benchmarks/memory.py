"""Peak memory of `teacher`, `student` and `predictions` on long videos and on crowds.

Each job's own script runs in a process of its own, on a synthetic cache, for one epoch. The run
fails if ten times the length costs a quarter more, or if a job passes its request.
"""

import argparse
import importlib
import multiprocessing
import re
import runpy
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple
from unittest import mock

import numpy as np

from boxless.config.configuration import Config
from boxless.data.formats.action_genome import OBJECT_CLASSES, VOCABULARY
from boxless.detection.cache import read_pairs
from boxless.detection.frame_proposals import FrameProposals, candidate_pairs
from boxless.detection.shard import write_proposals
from boxless.storage.kept import Store
from boxless.tables import FRAME_KEY, FRAMES, PARTITION, TRAINING_PAIRS, WEAK_LABELS
from boxless.workflow.stages.training import Predictions, Student, Teacher

SCRIPTS = Path(__file__).parents[1] / "workflow_scripts"
FEATURE_WIDTH = 2048  # as of DETR and VinVL
LABELLED_EVERY = 8  # frames, which is 4 seconds
MOST_GROWTH = 1.25


class Footage(NamedTuple):
    videos: int
    frames: int  # of each
    boxes: int  # a frame
    subjects: int  # among them


CASES = {
    "3_minutes": Footage(1, 360, 34, 1),
    "30_minutes": Footage(1, 3600, 34, 1),
    "crowd": Footage(1, 15, 108, 8),
    "largest_uncut": Footage(4, 128, 101, 1),
}


class Names(dict):
    """A job's wildcards, by key or by attribute."""

    __getattr__ = dict.__getitem__


class Files(SimpleNamespace):
    """A job's inputs are had by name, or one by one."""

    def __iter__(self) -> Iterator[Path]:
        for named in vars(self).values():
            yield from named if isinstance(named, list) else [named]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.memory", description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--experiment", default="sttran_full")
    parser.add_argument("--preset", default="small")
    options = parser.parse_args()
    dataset = {"detector": "pixels", "preset": options.preset, "training": {"epochs": 1}}
    config = Config.load(overrides={"datasets": {"ag": dataset}})
    names = Names(dataset="ag", experiment=options.experiment, repeat="", given="")
    stages = {"teacher": Teacher, "student": Student, "predictions": Predictions}
    settings = Teacher(config, **names).settings()

    peaks, faults = {}, []
    for case in options.cases:
        with tempfile.TemporaryDirectory() as scratch:
            for job, inputs in write_inputs(CASES[case], Path(scratch)).items():
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                    peak = process.submit(peak_mb, job, inputs, names, settings, scratch).result()
                request = round(stages[job](config, **names).memory_mb(Files(**inputs)))
                print(f"{case:15}{job:13}{peak:6.0f} MB of {request} requested", flush=True)
                peaks[case, job] = peak
                if peak > request:
                    faults.append(f"{job} passes its request on {case}.")
    for (case, job), peak in peaks.items():
        if case == "30_minutes" and (short := peaks.get(("3_minutes", job))):
            print(f"{job}: {peak / short:.2f} times the memory for ten times the length")
            if peak / short >= MOST_GROWTH:
                faults.append(f"{job} grows by a quarter or more.")
    sys.exit("\n".join(faults) or None)


def peak_mb(job: str, inputs: dict, names: Names, settings: dict, scratch: str) -> float:
    """Runs the job's script. The peak is of all resident pages, those of mapped files too."""
    importlib.import_module("snakemake.script")  # as every job does
    torch = importlib.import_module("torch")
    stand_in = SimpleNamespace(
        input=Files(**inputs),
        output=SimpleNamespace(
            model=Path(scratch, job), losses=Path(scratch, "losses.csv"), table=Path(scratch, job)
        ),
        wildcards=names,
        settings=settings,
        device=torch.device("cpu"),
        progress=Path(scratch, f"{job}_progress"),
        skip_if_kept=lambda **_: None,
        store=Store(Path(scratch, "kept"), job),
    )
    torch.set_num_threads(1)
    with mock.patch("boxless.workflow.runtime.job.running", return_value=nullcontext(stand_in)):
        runpy.run_path(str(SCRIPTS / f"{job}.py"), {"snakemake": None})
    # `getrusage` would give the parent's peak where that is higher.
    return int(re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6


def write_inputs(footage: Footage, folder: Path) -> dict[str, dict]:
    """Each job's inputs, by their names in its rule. Two pairs of every frame are matches."""
    shard = folder / "proposals"
    write_proposals(random_frames(footage), shard)
    pairs = read_pairs([shard])
    positive = (pairs.subject == 0) & (pairs.object >= footage.boxes - 2)
    predicates = [group.predicates[0] for group in VOCABULARY.groups]
    pairs = pairs.assign(
        positive=positive,
        predicates=[predicates if flag else [] for flag in positive],
        offset=(pairs.frame - 1) % LABELLED_EVERY - LABELLED_EVERY // 2,
        position=pairs.frame - 1,
        trust=0.5,
        partition=np.where(positive, "P+", "P-"),
    )
    frames = pairs[FRAME_KEY].drop_duplicates().assign(split="test")
    tables = {
        "pairs": (TRAINING_PAIRS, pairs),
        "partition": (PARTITION, pairs[pairs.offset == 0]),
        "frames": (FRAMES, frames),
        "weak_labels": (WEAK_LABELS, WEAK_LABELS.from_rows()),
    }
    files = {name: folder / f"{name}.parquet" for name in tables}
    for name, (table, rows) in tables.items():
        table.write(rows.assign(**dict.fromkeys({*table.columns} - {*rows.columns})), files[name])
    VOCABULARY.write(folder / "vocabulary.json")

    training = {"proposals": [shard], "vocabulary": folder / "vocabulary.json"}
    training |= {"learned": [], "holdout": [], "embeddings": [], "pictures": [], "added": []}
    return {
        "teacher": training
        | {name: files[name] for name in ("partition", "frames", "weak_labels")},
        "student": training | {"pairs": files["pairs"], "teacher": [folder / "teacher"]},
        "predictions": {
            "proposals": [shard],
            "model": folder / "student",
            "frames": files["frames"],
            "pictures": [],
        },
    }


def random_frames(footage: Footage) -> Iterator[FrameProposals]:
    """Boxes of five classes tremble in their places, so that transitions link them."""
    random, count = np.random.default_rng(0), footage.boxes
    things = random.choice(OBJECT_CLASSES[:5], count - footage.subjects).tolist()
    classes = ["person"] * footage.subjects + things
    roles = {"max_subjects": footage.subjects, "object_classes": VOCABULARY.classes}
    subjects, objects = candidate_pairs(classes, VOCABULARY.model_copy(update=roles))
    corners = random.uniform(5, 150, (count, 2))
    features = random.random((count + len(subjects), FEATURE_WIDTH)).astype(np.float16)
    for video, frame in np.ndindex(footage.videos, footage.frames):
        boxes = np.hstack([corners, corners + 100]) + random.uniform(-2, 2, (count, 4))
        confidences = np.sort(random.uniform(0.2, 1, count))[::-1]
        yield FrameProposals(
            *(f"{video}.mp4", frame + 1, 480, 270, classes, classes),
            *(confidences.astype(np.float32), boxes.astype(np.float32), subjects, objects),
            features=features[:count],
            union=features[count:, :, None, None],
        )


if __name__ == "__main__":
    main()
