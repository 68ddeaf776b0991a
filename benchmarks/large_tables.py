"""python -m benchmarks.large_tables: the CPU time and peak memory of reading a large labels.csv."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import av
import numpy as np
import pandas as pd
from PIL import Image

from boxless.core.boxes import BOXES, CORNERS

WIDTH, HEIGHT, RATE, SECONDS = 320, 240, 30, 120
# The format, the rows for each file, and the optional columns.
CASES = {
    "words": ("table", 1000, []),
    "frames": ("table", 10_000, ["frame", "split"]),
    "times_boxes": ("table", 100, ["time", "split", *BOXES]),
    "classes": ("image_table", 3, ["split"]),
    "class_boxes": ("image_table", 8, ["split", *CORNERS]),
}
# What the rule `annotations` does, here and in Release 1, in a process of its own.
JOB = """
import gc, importlib.util, json, pathlib, re, sys, time
gc.set_threshold(100_000)
given = dict(format=sys.argv[1], root=sys.argv[2], limit=None)
out = pathlib.Path(sys.argv[3])
if importlib.util.find_spec("boxless.data"):
    from boxless.data.annotations import AnnotationSettings, read_annotations, write_annotations
    write_annotations(read_annotations(AnnotationSettings(**given)), out)
elif given["format"] == "table":
    from boxless.datasets.annotations import AnnotationSettings, read_annotations, write_annotations
    write_annotations(read_annotations(AnnotationSettings(**given, holdout=0, subjects=None)), out)
else:
    from boxless.localization.datasets.image_set import ImageSetSettings, read_image_set
    read_image_set(ImageSetSettings(**given, classes=None, skip_unreadable=False)).write(out)
peak = re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())
print(json.dumps([time.process_time(), int(peak[1]) * 1024 / 1e6]))
"""
# A search for each of 50 mistyped names among 3,000 files, which is what `check` waits for.
SEARCH = """
import pathlib, sys, time
try:
    from boxless.data.sheets.media_names import BoxlessError, MediaFinder
except ImportError:
    from boxless.datasets.media_names import BoxlessError, MediaFinder
start, find = time.process_time(), MediaFinder(pathlib.Path(sys.argv[1])).find
for number in range(0, 3000, 60):
    try:
        find(f"kitchn_clip_{number:04}.mp4")
    except BoxlessError as error:
        assert f"Did you mean 'kitchen_clip_{number:04}.mp4'" in str(error), error
print(1000 * (time.process_time() - start) / 50)
"""
SOURCE = Path(__file__).parents[1] / "src"


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.large_tables")
    parser.add_argument("--cases", nargs="*", choices=CASES, default=list(CASES))
    parser.add_argument("--rows", type=int, default=999_999)  # the most that Release 1 reads
    parser.add_argument("--baseline", type=Path, help="the src folder of another checkout")
    options = parser.parse_args()
    line = f"a missing name: {search_milliseconds(SOURCE):.1f} ms"
    if options.baseline:
        line += f"; baseline {search_milliseconds(options.baseline):.1f} ms"
    print(line, flush=True)
    for case in options.cases:
        with TemporaryDirectory() as scratch:
            root, ours, theirs = (Path(scratch, name) for name in ("data", "ours", "theirs"))
            write_dataset(root, case, options.rows)
            seconds, peak = measure(case, root, ours, SOURCE)
            size = (root / "labels.csv").stat().st_size / 1e6
            line = f"{case:12}{size:4.0f} MB: {seconds:5.1f} s, {peak:5.0f} MB"
            if options.baseline:
                before, peak = measure(case, root, theirs, options.baseline)
                line += f"; baseline {before:5.1f} s, {peak:5.0f} MB; {before / seconds:.1f}×"
                line += f"; {agreement(ours, theirs)}"
            print(line, flush=True)


def measure(case: str, root: Path, out: Path, source: Path) -> tuple[float, float]:
    """CPU seconds, with the imports, and the peak of resident memory in MB."""
    return _run(JOB, source, CASES[case][0], root, out)


def search_milliseconds(source: Path) -> float:
    with TemporaryDirectory() as folder:
        for number in range(3000):
            Path(folder, f"kitchen_clip_{number:04}.mp4").touch()
        return _run(SEARCH, source, folder)


def _run(code: str, source: Path, *arguments: str | Path) -> Any:
    command = [sys.executable, "-c", code, *arguments]
    environment = os.environ | {"PYTHONPATH": str(source)}
    return json.loads(subprocess.check_output(command, env=environment))


def agreement(ours: Path, theirs: Path) -> str:
    """Release 1 kept other tables for pictures, so those cannot be compared with it."""
    names = [path.name for path in ours.glob("*.parquet") if (theirs / path.name).exists()]
    for name in names:
        pd.testing.assert_frame_equal(*(pd.read_parquet(side / name) for side in (ours, theirs)))
    return f"{len(names)} tables equal" if names else "no table to compare"


def write_dataset(root: Path, case: str, rows: int) -> None:
    """Seeded labels, about four a frame, on files that are all links to two."""
    format, rows_a_file, optional = CASES[case]
    random, files = np.random.default_rng(0), np.arange(rows) // rows_a_file
    root.mkdir()
    original = _write_video(root) if format == "table" else _write_picture(root)
    names = np.array([f"clip_{n:06}{original.suffix}" for n in range(files[-1] + 1)])
    other = original.with_stem("other")  # a copy of a training file would not be tested on
    other.write_bytes(original.read_bytes() + bytes(1))
    for number, name in enumerate(names):
        (root / name).symlink_to((other if number % 5 == 4 else original).name)

    def words(stem: str, count: int) -> np.ndarray:
        return np.array([f"{stem} {n}" for n in range(count)])[random.integers(count, size=rows)]

    frames = random.integers(1, RATE * SECONDS, rows // 4 + 1).repeat(4)[:rows]
    starts = random.uniform(0, HEIGHT / 2, (2, 2, rows))
    corners = np.hstack([starts, starts + random.uniform(9, HEIGHT / 2, starts.shape)]).round(2)
    columns = {
        "video": names[files],
        "image": names[files],
        "subject": words("person", 2),
        "predicate": words("doing", 50),
        "object": words("thing", 80),
        "class": words("thing", 80),
        "frame": frames,
        "time": (frames / RATE).round(2),
        "split": np.where(files % 5 == 4, "test", "train"),
        **dict(zip(BOXES, corners.reshape(8, rows), strict=True)),
        **dict(zip(CORNERS, corners[0], strict=True)),
    }
    needed = (
        ["video", "subject", "predicate", "object"] if format == "table" else ["image", "class"]
    )
    pd.DataFrame({n: columns[n] for n in needed + optional}).to_csv(
        root / "labels.csv", index=False
    )


def _write_picture(root: Path) -> Path:
    Image.new("RGB", (WIDTH, HEIGHT)).save(path := root / "original.jpg")
    return path


def _write_video(root: Path) -> Path:
    with av.open(path := root / "original.mp4", "w") as container:
        stream = container.add_stream("libx264", RATE, {"preset": "ultrafast"})
        stream.width, stream.height = WIDTH, HEIGHT
        black = av.VideoFrame.from_ndarray(np.zeros((HEIGHT, WIDTH, 3), np.uint8)).reformat(
            format="yuv420p"
        )
        for black.pts in range(RATE * SECONDS):
            container.mux(stream.encode(black))
        container.mux(stream.encode())
    return path


if __name__ == "__main__":
    main()
