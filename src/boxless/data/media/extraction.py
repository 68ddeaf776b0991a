"""A picture on disk for every listed frame."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from boxless.core.errors import BoxlessError
from boxless.data.media.decoding import StandIn, decode_frames
from boxless.data.media.names import frame_file_name, path_inside
from boxless.data.media.pictures import read_picture, write_picture
from boxless.storage.atomic import NoRoomError, atomic_path, discard_partials
from boxless.storage.resuming import part_path
from boxless.storage.tables import EXCLUSIONS, PICTURES

SKIP_ADVICE = "Set the dataset's skip_unreadable to true to list such frames and go on."
NAMED_AT_MOST = 5
STAND_IN = "kept, though one past the video's end: its last picture stands in"


@dataclass
class _Sources:
    """Where the frames of one video come from."""

    pictures: dict[int, Path] = field(default_factory=dict)
    videos: dict[Path, set[int]] = field(default_factory=lambda: defaultdict(set))


def extract_frames(
    frames: pd.DataFrame,
    root: Path,
    folder: Path,
    *,
    skip_unreadable: bool,
    threads: int,
    progress: Path | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Find or decode the rows of FRAMES, and return PICTURES and EXCLUSIONS.

    A picture that exists under `root` is checked and used where it lies. The others are
    written to `folder`/VIDEO/000089.png, in one pass over each video. Videos that are
    marked as finished in the folder `progress` are not read again.
    """
    sources = find_sources(frames, root)
    folders = [path_inside(folder, video) for video in sources]
    marks = [progress and part_path(progress, video) for video in sources]
    pictures: list[dict[str, Any]] = []
    exclusions: list[dict[str, Any]] = []
    stops: list[str] = []
    pool = ThreadPoolExecutor(threads)
    try:
        extracted = pool.map(_extract_once, sources.values(), folders, marks)
        outcomes = zip(sources, extracted, strict=True)
        bar = tqdm(outcomes, "Frames", len(sources), unit="video", disable=None)
        for video, (paths, faults) in bar:
            if (lost := faults.keys() - paths.keys()) and not skip_unreadable:
                stops.append(faults[min(lost)])
                if len(stops) == NAMED_AT_MOST:
                    break
            origins = {n: str(file) for file, ns in sources[video].videos.items() for n in ns}
            pictures += [
                {"video": video, "frame": n, "path": str(paths[n]), "source": origins.get(n)}
                for n in sorted(paths)
            ]
            exclusions += [
                {"video": video, "frame": n, "reason": faults[n]} for n in sorted(faults)
            ]
    finally:
        pool.shutdown(cancel_futures=True)
    if stops:
        raise BoxlessError("\n".join([*stops, SKIP_ADVICE]))
    return PICTURES.from_rows(pictures), EXCLUSIONS.from_rows(exclusions)


def on_disk(pictures: pd.DataFrame) -> pd.DataFrame:
    """These PICTURES, once any that were deleted have been decoded again."""
    deleted = pictures.loc[[not Path(path).exists() for path in pictures["path"]]]
    for source, rows in deleted.groupby("source"):
        paths = dict(zip(rows["frame"], rows["path"], strict=True))
        for number, _, rgb in decode_frames(Path(str(source)), paths):
            write_picture(rgb, Path(paths[number]))
    return pictures


def find_sources(frames: pd.DataFrame, root: Path) -> dict[str, _Sources]:
    sources: dict[str, _Sources] = defaultdict(_Sources)
    columns = (frames[name].tolist() for name in ("video", "frame", "picture_file", "video_file"))
    for video, frame, picture_file, video_file in zip(*columns, strict=True):
        picture = None if pd.isna(picture_file) else path_inside(root, picture_file)
        if picture and (pd.isna(video_file) or picture.exists()):
            sources[video].pictures[frame] = picture
        else:
            name = video if pd.isna(video_file) else video_file
            sources[video].videos[path_inside(root, name)].add(frame)
    return sources


def _extract_once(
    sources: _Sources, folder: Path, mark: Path | None
) -> tuple[dict[int, Path], dict[int, str]]:
    """`mark` holds the sizes of a finished video's pictures, which tell if one is lost or cut."""
    decoded = {n: folder / frame_file_name(n) for ns in sources.videos.values() for n in ns}
    paths = dict(sorted((sources.pictures | decoded).items()))

    def sizes() -> bytes:
        return str([path.exists() and path.stat().st_size for path in paths.values()]).encode()

    if mark and mark.exists() and mark.read_bytes() == sizes():
        return paths, {}
    discard_partials(folder, {path.name for path in decoded.values()})
    found, faults = _extract_video(sources, folder)
    if mark and not faults:
        with atomic_path(mark) as partial:
            partial.write_bytes(sizes())
    return found, faults


def _extract_video(sources: _Sources, folder: Path) -> tuple[dict[int, Path], dict[int, str]]:
    """The path of each frame that could be read, and the fault of each that has one."""
    paths: dict[int, Path] = {}
    faults: dict[int, str] = {}
    for number, path in sources.pictures.items():
        try:
            read_picture(path)
            paths[number] = path
        except BoxlessError as error:
            faults[number] = str(error)
    for path, numbers in sources.videos.items():
        try:
            for frame in decode_frames(path, numbers):
                paths[frame.number] = folder / frame_file_name(frame.number)
                write_picture(frame.rgb, paths[frame.number])
                if isinstance(frame, StandIn):
                    faults[frame.number] = STAND_IN
        except NoRoomError:
            raise
        except BoxlessError as error:
            faults |= dict.fromkeys(numbers - paths.keys(), str(error))
    return paths, faults
