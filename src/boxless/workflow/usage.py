"""What a dataset's results hold, and which of it no setting uses."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from boxless.core.errors import BoxlessError
from boxless.data.annotations import read_annotations
from boxless.storage.kept import KEPT, entries
from boxless.storage.shards import shard_count, shard_names
from boxless.storage.sizes import disk_bytes
from boxless.storage.tables import FRAME_KEY, FRAMES, PICTURES
from boxless.workflow import localization_plan
from boxless.workflow.config import Config

DESCRIBED = ("features", "true_boxes")  # within a detector's folder, by backbone
# Under results/DATASET. The rest is listed by its top folder.
SHARDED = (
    *("frames", "proposals/*", "grounding/*/*"),
    *(f"proposals/*/{stage}/*" for stage in DESCRIBED),
    *(f"localization/*/{stage}" for stage in localization_plan.SHARDED),
)


class Usage(NamedTuple):
    sizes: Counter[tuple[str, str]]  # bytes, by a stage's folder and why it is unused, if it is
    unused: list[Path]


def usage_of(config: Config, dataset: str) -> Usage:
    root = Path("results", dataset)
    stages = sorted(p for pattern in SHARDED for p in root.glob(pattern) if _is_stage(p))
    is_named = dataset.removesuffix(".stills") in config.values.datasets
    listed_at = _listing_time(config, dataset) if is_named else math.inf
    unused: dict[Path, tuple[Path, str]] = {}
    for stage in stages * is_named:
        if unused.keys().isdisjoint(stage.parents):
            found = _unused(config, dataset, stage, listed_at)
            unused |= {path: (stage, reason) for path, reason in found}
    sizes: Counter[tuple[str, str]] = Counter()
    counted: set[int] = set()

    def count(path: Path, row: str) -> None:
        row = str(path) if path in stages else row
        if path in unused:
            return
        if path in above:
            for child in path.iterdir():
                count(child, row)
        else:
            sizes[row, ""] += disk_bytes(path, counted)

    # What is in use comes first, since a file that it shares would not be freed.
    above = {parent for path in (*stages, *unused) for parent in path.parents}
    for child in sorted(root.iterdir()):
        count(child, str(child if child.is_dir() else root))
    for path, (stage, reason) in unused.items():
        sizes[str(stage), reason] += disk_bytes(path, counted)
    return Usage(sizes, list(unused))


def _is_stage(path: Path) -> bool:
    return path.is_dir() and not any(part.startswith(".") for part in path.parts)


def _listing_time(config: Config, dataset: str) -> float:
    """When a run listed the frames that the settings list now. Infinite if the last did not."""
    stored = Path("results", dataset, "annotations/frames.parquet")
    with suppress(BoxlessError, OSError):
        wanted = read_annotations(config.annotations(dataset)).frames
        if FRAMES.read(stored)[FRAME_KEY].to_numpy().tolist() == (
            wanted[FRAME_KEY].to_numpy().tolist()
        ):
            return stored.stat().st_mtime
    return math.inf


def _unused(
    config: Config, dataset: str, stage: Path, listed_at: float
) -> Iterator[tuple[Path, str]]:
    kind, *names = stage.parts[2:]
    owner = names[:1] if kind == "localization" else names
    if names and tuple(owner) not in _named(config, dataset, kind):
        yield stage, "no dataset or experiment names it"
        return
    shards = shard_names(config.shards(dataset))
    times = [[file.stat().st_mtime for file in (stage / shard).glob("*")] for shard in shards]
    if any(max(own, default=0) < listed_at for own in times):
        return  # unfinished or of other settings, and the next run may want any of it
    for folder in stage.iterdir():
        if shard_count(folder.name) not in (0, len(shards)):
            yield folder, "of another number of shards"
    newest = {entry.owner: entry.folder for entry in reversed(entries(stage / KEPT))}
    for entry in entries(stage / KEPT):
        if entry.owner not in shards or entry.folder != newest[entry.owner]:
            yield entry.folder, "of frames that are no longer listed"
    if kind == "frames":
        listed = set(PICTURES.read(stage / shard / "pictures.parquet" for shard in shards)["path"])
        for picture in stage.rglob("[0-9]*.png"):
            if str(picture) not in listed and picture.is_file():
                yield picture, "of frames that are no longer listed"


def _named(config: Config, dataset: str, kind: str) -> set[tuple[str, ...]]:
    """The folders within `kind` that the settings lead to."""
    if kind == "localization":
        users = [d for d, entry in config.values.datasets.items() if dataset in (d, entry.source)]
        return {(config.method(d, name).localizer_name,) for d in users for name in config.methods}
    experiments = config.every_experiment(dataset)
    if kind == "grounding":
        return {(each.detector, each.matcher) for each in experiments}
    described = {(e.detector, stage, e.features_folder) for e in experiments for stage in DESCRIBED}
    return {(each.detector,) for each in experiments} | described
