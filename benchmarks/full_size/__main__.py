"""python -m benchmarks.full_size LISTS [--every N ...]"""

import argparse
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path

import pandas as pd
import yaml

from benchmarks.full_size.stand_in import write_cache, write_dataset
from benchmarks.full_size.watching import Usage, watched_run
from boxless.config.configuration import Config
from boxless.scene_graphs.models.storage import load_model, save_model
from boxless.storage.csv_files import write_csv

SHARDS = 16
STRETCH_SECONDS = 30
PUBLISHED = Config.load().values.presets["paper"].model.model_dump(exclude={"class_embeddings"})
# The tables are what is measured. The model's own speed is `make bench`'s subject.
CONFIG = {
    "datasets": {"ag": {"detector": "pixels", "matcher": "layout", "preset": "small"}},
    "dataset_defaults": {"shards": SHARDS},
    "model": {"class_embeddings": "random", "mask_channels": 4, "feedforward_width": 64},
    "experiments": {"published": {"extends": "sttran_supervised", "model": PUBLISHED}},
    "training": {"epochs": 1},
    "ram": {"tau_gs": 0},  # random boxes give the matcher nothing to be sure of
    "compare": ["sttran_full"],
}
FULL = "results/ag/sttran_full"


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.full_size")
    parser.add_argument("lists", type=Path, help="the folder of ag_{train,test}_id.json")
    parser.add_argument("--every", type=int, nargs="+", default=[10, 1], help="one video in N")
    parser.add_argument("--out", type=Path, default=Path("results/full_size.csv"))
    options = parser.parse_args()
    if not (options.lists / "ag_train_id.json").is_file():
        parser.error(f"{options.lists} has no ag_train_id.json: see docs/speed.md.")
    rows = []
    for every in options.every:
        with tempfile.TemporaryDirectory() as scratch:
            for usage in measure(options.lists, Path(scratch), every):
                print(
                    f"1/{every:<3}{usage.job:28}{usage.cpu_seconds:7.1f} s of CPU"
                    f"{usage.wall_seconds:7.1f} s in all{usage.peak_mb:7.0f} MB",
                    flush=True,
                )
                rows.append({"share": 1 / every, **asdict(usage)})
    write_csv(pd.DataFrame(rows).round(2), options.out)


def measure(lists: Path, folder: Path, every: int) -> Iterator[Usage]:
    def jobs(*targets: str, note: str = "", stop_after: float | None = None) -> list[Usage]:
        usages = watched_run(folder, *targets, stop_after=stop_after)[:-1]
        return [replace(usage, job=f"{usage.job} {note}".strip()) for usage in usages]

    (folder / "config.yaml").write_text(yaml.safe_dump(CONFIG))
    write_dataset(lists, folder / "data/action_genome", every)
    yield replace(watched_run(folder, "-n", "paper")[-1], job="dry run")
    yield from jobs("results/ag/annotations/summary.csv")
    write_cache(folder / "results/ag", "pixels", SHARDS)
    yield from jobs("results/ag/sttran_baseline/training_pairs.parquet", note="by class")
    yield from jobs(f"{FULL}/training_pairs.parquet", f"{FULL}/teacher")
    yield from jobs("results/ag/published/training_pairs.parquet", note="by truth")
    yield from jobs(
        "results/ag/published/model", note="at the paper's size", stop_after=STRETCH_SECONDS
    )
    yield from jobs(f"{FULL}/model", note="for a stretch", stop_after=STRETCH_SECONDS)
    _stand_in_for_student(folder / FULL)
    tables = ["proposals/pixels/proposal_quality.csv", "exclusions.csv", "summary.csv"]
    own = ["triplet_map.csv", "affinity_histogram.csv", "pseudo_labels.json"]
    yield from jobs(
        "results/ag/report.html",
        *(f"results/ag/{name}" for name in tables),
        *(f"{FULL}/{name}" for name in own),
    )
    quality = f"{FULL}/pseudo_label_quality.csv"
    stricter = ["--forcerun", f"{FULL}/partition.parquet", "--config", "ram={tau_r: 0.6}"]
    yield replace(watched_run(folder, quality, *stricter)[-1], job="new tau_r")


def _stand_in_for_student(experiment: Path) -> None:
    """An untrained model of whole clips costs the later jobs as much as a trained one."""
    if (experiment / "model").exists():
        return
    teacher, proposals, _ = load_model(experiment / "teacher")
    blueprint = teacher.blueprint.model_copy(update={"single_frames": False})
    save_model(blueprint.network(teacher.vocabulary), proposals, experiment / "model")
    shutil.copy(experiment / "teacher_losses.csv", experiment / "losses.csv")


if __name__ == "__main__":
    main()
