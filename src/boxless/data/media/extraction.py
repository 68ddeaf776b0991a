"""A picture on disk for every listed frame."""

from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from boxless.core.errors import BoxlessError
from boxless.core.progress import log_reuse, tracked
from boxless.data.media.decoding import StandIn, decode_frames
from boxless.data.media.names import frame_file_name, path_inside
from boxless.data.media.pictures import read_picture, write_picture
from boxless.storage.atomic import NoRoomError, discard_partials
from boxless.storage.digests import digest_of, file_digest
from boxless.storage.documents import read_document, write_document
from boxless.storage.kept import Store
from boxless.tables import EXCLUSIONS, PICTURES

SKIP_ADVICE = "Set the dataset's skip_unreadable to true to list such frames and go on."
NAMED_AT_MOST = 5
MARKS = "videos"  # in the stage's kept folder
STAND_IN = "kept, though one past the video's end: its last picture stands in"


@dataclass
class _Sources:
    """Where the frames of one video come from."""

    pictures: dict[int, Path] = field(default_factory=dict)
    videos: dict[Path, set[int]] = field(default_factory=lambda: defaultdict(set))


class _Mark(NamedTuple):
    """Of a frame that was read."""

    key: str  # of its source's content
    size: int  # of its picture, which tells if that is lost or cut
    digest: str
    fault: str | None


def extract_frames(
    frames: pd.DataFrame,
    root: Path,
    folder: Path,
    *,
    skip_unreadable: bool,
    threads: int,
    store: Store | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Find or decode the rows of FRAMES, and return PICTURES and EXCLUSIONS.

    A picture that exists under `root` is checked and used where it lies. The others are
    written to `folder`/VIDEO/000089.png, in one pass over each video. A frame that
    the `store` has seen come from the same content is not read again.
    """
    sources = find_sources(frames, root)
    folders = [path_inside(folder, video) for video in sources]
    pictures: list[dict[str, Any]] = []
    exclusions: list[dict[str, Any]] = []
    stops: list[str] = []
    computed = 0
    pool = ThreadPoolExecutor(threads)
    try:
        extracted = pool.map(partial(_extract_once, store), sources, sources.values(), folders)
        outcomes = zip(sources, extracted, strict=True)
        bar = tracked(outcomes, "frames", "video", len(sources))
        for video, (found, faults, fresh) in bar:
            computed += fresh
            if (lost := faults.keys() - found.keys()) and not skip_unreadable:
                stops.append(faults[min(lost)])
                if len(stops) == NAMED_AT_MOST:
                    break
            pictures += [{"video": video, "frame": n, **found[n]} for n in sorted(found)]
            exclusions += [
                {"video": video, "frame": n, "reason": faults[n]} for n in sorted(faults)
            ]
    finally:
        pool.shutdown(cancel_futures=True)
    if stops:
        raise BoxlessError("\n".join([*stops, SKIP_ADVICE]))
    log_reuse(computed, len(frames))
    return PICTURES.from_rows(pictures), EXCLUSIONS.from_rows(exclusions)


def on_disk(pictures: pd.DataFrame) -> pd.DataFrame:
    """These PICTURES, once any that were deleted have been decoded again."""
    deleted = pictures.loc[[not Path(path).exists() for path in pictures["path"]]]
    for source, rows in deleted.groupby("source"):
        paths = dict(zip(rows["frame"], rows["path"], strict=True))
        for number, _, rgb in decode_frames(Path(str(source)), paths):
            write_picture(rgb, Path(paths[number]))
    return pictures


def picture_digests(pictures: pd.DataFrame, digest: Callable[[Path], str]) -> list[str]:
    """Of each row of PICTURES or IMAGES. Release 1's have none, so `digest` reads their files."""
    rows = pictures.reindex(columns=["path", "digest"]).itertuples(index=False)
    return [known if isinstance(known, str) else digest(Path(path)) for path, known in rows]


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
    store: Store | None, video: str, sources: _Sources, folder: Path
) -> tuple[dict[int, dict[str, str | None]], dict[int, str], int]:
    """Each readable frame's columns of PICTURES, the faults, and how many were read anew."""
    origins = {n: file for file, numbers in sources.videos.items() for n in numbers}
    paths = sources.pictures | {n: folder / frame_file_name(n) for n in origins}
    digest = cache(store.digest if store else file_digest)
    keys = {n: digest(origins.get(n, paths[n])) for n in paths}
    marks: dict[int, _Mark] = {}
    if store:
        file = store.folder / MARKS / f"{digest_of(video, store.version)}.json"
        with suppress(BoxlessError):
            marks = {int(n): _Mark(*mark) for n, mark in read_document(file, 1).items()}

    def state(n: int) -> tuple[str, int]:
        return keys[n], paths[n].stat().st_size if paths[n].is_file() else -1

    new = {n for n in paths if n not in marks or marks[n][:2] != state(n)}
    faults: dict[int, str] = {}
    if new:
        discard_partials(folder, {paths[n].name for n in new})
        unread = _Sources(
            {n: path for n, path in sources.pictures.items() if n in new},
            {path: own & new for path, own in sources.videos.items() if own & new},
        )
        read, faults = _extract_video(unread, folder)
        marks = {n: mark for n, mark in marks.items() if n not in new}
        for n in read:
            own_digest = file_digest(paths[n]) if n in origins else keys[n]
            marks[n] = _Mark(*state(n), own_digest, faults.get(n))
        if store:
            write_document({str(n): mark for n, mark in marks.items()}, file, 1, indent=None)
    found = {
        n: {"path": str(path), "source": str(origins[n]) if n in origins else None}
        | {"digest": marks[n].digest}
        for n, path in paths.items()
        if n in marks
    }
    return found, faults | {n: fault for n in found if (fault := marks[n].fault)}, len(new)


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
