"""Frames: ffmpeg dumps every frame and most are deleted, as Action Genome's own tool does."""

import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np

from benchmarks.harness import Bench, Result, require, timed
from benchmarks.pictures import texture
from boxless.data.media.extraction import extract_frames
from boxless.data.media.names import frame_file_name
from boxless.data.media.pictures import read_picture
from boxless.storage.kept import Store
from boxless.tables import FRAMES

WIDTH, HEIGHT, RATE, SECONDS = 480, 270, 30, 30  # a typical video of Charades at 480p
KEPT_ONE_IN = 30


def measure(bench: Bench) -> Iterator[Result]:
    if not shutil.which("ffmpeg"):
        print("frames: skipped, since its baseline needs ffmpeg. Try `apt-get install ffmpeg`.")
        return
    count = RATE * (2 if bench.small else SECONDS)
    write_panning_video(bench.scratch / "clip.mp4", count)
    yield compare(bench.scratch / "clip.mp4", count, bench.scratch)


def compare(video: Path, count: int, scratch: Path) -> Result:
    kept = range(count, 0, -KEPT_ONE_IN)  # the last frame too, so that boxless cannot stop early
    frames = FRAMES.from_rows({"video": video.name, "frame": number} for number in kept)
    baseline, _ = timed(lambda: dump_and_delete(video, kept, scratch / "dump"))
    store = Store(scratch / "store", "all")
    seconds, (pictures, _) = timed(
        lambda: extract_frames(
            frames, video.parent, scratch / "kept", skip_unreadable=False, threads=1, store=store
        )
    )
    gap = max(
        np.abs(read_picture(Path(ours)).astype(int) - read_picture(theirs)).max()
        for ours, theirs in zip(pictures["path"], sorted((scratch / "dump").iterdir()), strict=True)
    )
    require(gap <= 3, f"pixels differ by {gap}")  # versions of ffmpeg round colours differently
    return Result("frames", baseline, seconds, "cpu", f"pixels differ by at most {gap} of 255")


def dump_and_delete(video: Path, kept: range, folder: Path) -> None:
    folder.mkdir()
    one_thread = ["-threads", "1"]
    arguments = ["-loglevel", "error", *one_thread, "-i", video, *one_thread, folder / "%06d.png"]
    subprocess.run(["ffmpeg", "-nostdin", *arguments], check=True)
    names = set(map(frame_file_name, kept))
    for file in folder.iterdir():
        if file.name not in names:
            file.unlink()


def write_panning_video(path: Path, count: int) -> None:
    """H.264 of a slow pan."""
    scene = texture(WIDTH + count // 2, HEIGHT)
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", RATE, width=WIDTH, height=HEIGHT)
        for number in range(count):
            view = scene[:, number // 2 : number // 2 + WIDTH]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(view, format="rgb24")))
        container.mux(stream.encode())
