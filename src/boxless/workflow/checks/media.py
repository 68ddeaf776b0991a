"""Whether every listed frame can be had, and what the decoded ones will weigh."""

import random
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from boxless.core.errors import BoxlessError, listing
from boxless.data.media.decoding import check_frame_number, decode_frames, probe_video
from boxless.data.media.extraction import SKIP_ADVICE, find_sources
from boxless.data.media.pictures import read_picture, write_picture
from boxless.workflow.checks.findings import Findings

OPENING_SECONDS = 4  # every file must exist, but Action Genome's would take minutes to open
WEIGHED_VIDEOS = 12


def check_media(frames: pd.DataFrame, root: Path, findings: Findings, *, skips: bool) -> int:
    """Return the bytes that extraction will write."""
    files: dict[Path, set[int]] = {}  # a picture has no frames to decode
    for sources in find_sources(frames, root).values():
        files |= {path: set() for path in sources.pictures.values()} | sources.videos
    present = [path for path in files if path.is_file()]
    missing = sorted(map(str, files.keys() - present))

    random.Random(0).shuffle(present)
    deadline = time.monotonic() + OPENING_SECONDS
    unreadable: list[str] = []
    weights: list[tuple[int, int]] = []  # of one frame, and how many frames its video has
    opened = 0
    for path in present:
        opened += 1
        try:
            if not files[path]:
                read_picture(path)
            else:
                length = probe_video(path, trust_header=False).frame_count
                check_frame_number(path, max(files[path]), length)
                if len(weights) < WEIGHED_VIDEOS:
                    weights.append((_first_frame_bytes(path), len(files[path])))
        except BoxlessError as error:
            unreadable.append(str(error))
        if time.monotonic() > deadline:
            break

    findings.facts.append(f"Files: {len(present):,} of {len(files):,} found, {opened:,} opened.")
    for heading, faults in (("Missing files", missing), ("Unreadable files", sorted(unreadable))):
        if faults and skips:
            findings.warnings.append(listing(f"{heading}, which will be skipped", faults))
        elif faults:
            findings.errors.append(f"{listing(heading, faults)}\n  {SKIP_ADVICE}")
    if skips and files and len(missing) + len(unreadable) == len(files):
        findings.errors.append("No video or picture can be read.")
    weighed = sum(count for _, count in weights)
    decoded = sum(len(files[path]) for path in present)
    return sum(size * count for size, count in weights) * decoded // max(weighed, 1)


def _first_frame_bytes(video: Path) -> int:
    [frame] = decode_frames(video, [1])
    with TemporaryDirectory() as folder:
        write_picture(frame.rgb, Path(folder, "frame.png"))
        return Path(folder, "frame.png").stat().st_size
