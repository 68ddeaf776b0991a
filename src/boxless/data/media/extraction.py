"""A picture on disk for every listed frame."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from boxless.core.errors import BoxlessError
from boxless.core.progress import tracked
from boxless.data.media.decoding import StandIn, decode_frames
from boxless.data.media.names import frame_file_name, path_inside
from boxless.data.media.pictures import read_picture, write_picture
from boxless.storage.atomic import NoRoomError, discard_partials
from boxless.storage.digests import file_digest
from boxless.storage.kept import Store
from boxless.storage.named_rows import joined, layout_of_tables, name_of
from boxless.tables import EXCLUSIONS, FRAME_KEY, PICTURES

SKIP_ADVICE = "Set the dataset's skip_unreadable to true to list such frames and go on."
NAMED_AT_MOST = 5
STAND_IN = "kept, though one past the video's end: its last picture stands in"
SECONDS_AN_ENTRY = 1  # an entry for each photograph would cost more than reading it
OUTPUTS = {"pictures": PICTURES, "skipped": EXCLUSIONS}
LAYOUT = layout_of_tables(OUTPUTS, FRAME_KEY)


@dataclass
class _Sources:
    """The frames of one video come from these files."""

    pictures: dict[int, Path] = field(default_factory=dict)
    videos: dict[Path, set[int]] = field(default_factory=lambda: defaultdict(set))


class _Frame(NamedTuple):
    video: str
    frame: int
    path: Path
    source: Path | None  # the video to decode, unless the picture is the user's own
    digest: str | None = None  # of the picture, once it has been read
    shot: int | None = None  # the number of cuts before it, if it was decoded
    reason: str | None = None  # what is wrong with it


def extract_frames(
    frames: pd.DataFrame,
    root: Path,
    folder: Path,
    *,
    skip_unreadable: bool,
    threads: int,
    store: Store,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Find or decode the rows of FRAMES, and return PICTURES and EXCLUSIONS.

    A picture that exists under `root` is checked and used where it lies. The others are
    written to `folder`/VIDEO/000089.png, in one pass over each video. A frame that
    the `store` has seen come from the same content is not read again.
    """
    listed = _listed(frames, root, folder)
    stops: list[str] = []
    unadded: list[_Frame] = []
    pool, added_at = ThreadPoolExecutor(threads), time.monotonic()

    def key(frame: _Frame) -> str:
        """The size tells if the picture is lost or cut. `source_digest` reads the first word."""
        size = frame.path.stat().st_size if frame.path.is_file() else -1
        return f"{digests[frame.source or frame.path]} {size} {store.version}"

    def add() -> None:
        if keys := {name_of(frame.video, frame.frame): key(frame) for frame in unadded}:
            store.add(keys, [_tables(unadded)], LAYOUT)
        unadded.clear()

    try:
        files = {frame.source or frame.path for frame in listed.values()}
        digests = dict(zip(files, pool.map(store.digest, files), strict=True))
        missing = store.missing({name: key(own) for name, own in listed.items()}, newest_only=True)
        videos = [
            list(own) for _, own in groupby(map(listed.__getitem__, missing), lambda f: f.video)
        ]
        for read in tracked(pool.map(_read_video, videos), "frames", "video", len(videos)):
            listed.update({name_of(frame.video, frame.frame): frame for frame in read})
            unadded.extend(frame for frame in read if frame.digest)  # the rest are tried next time
            if time.monotonic() - added_at > SECONDS_AN_ENTRY:
                add()
                added_at = time.monotonic()
            if not skip_unreadable:
                stops += [str(frame.reason) for frame in read if not frame.digest][:1]
            if len(stops) == NAMED_AT_MOST:
                break
    finally:
        pool.shutdown(cancel_futures=True)
    add()
    if stops:
        raise BoxlessError("\n".join([*stops, SKIP_ADVICE]))
    # The kept paths are left aside, since the user's files may have moved.
    pictures, skipped = joined(OUTPUTS.values(), store.read(LAYOUT))
    for table, column in ((pictures, "digest"), (pictures, "shot"), (skipped, "reason")):
        for video, number, value in table[[*FRAME_KEY, column]].dropna().itertuples(index=False):
            name = name_of(video, int(number))
            listed[name] = listed[name]._replace(**{column: value})
    return _tables(listed.values())


def source_digest(key: str) -> str:
    """Return the digest of the file that the frame with this kept key came from."""
    return key.partition(" ")[0]


def on_disk(pictures: pd.DataFrame) -> pd.DataFrame:
    """Return these PICTURES, once any that were deleted have been decoded again."""
    deleted = pictures.loc[[not Path(path).exists() for path in pictures["path"]]]
    for source, rows in deleted.groupby("source"):
        paths = dict(zip(rows["frame"], rows["path"], strict=True))
        for frame in decode_frames(Path(str(source)), paths):
            write_picture(frame.rgb, Path(paths[frame.number]))
    return pictures


def picture_digests(pictures: pd.DataFrame, digest: Callable[[Path], str]) -> list[str]:
    """List each row's digest. Format 1 stored none, so `digest` reads its pictures."""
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


def _listed(frames: pd.DataFrame, root: Path, folder: Path) -> dict[str, _Frame]:
    """Return the FRAMES by VIDEO/FRAME, with each video's together and in order."""
    listed = {}
    for video, sources in find_sources(frames, root).items():
        decoded = path_inside(folder, video)
        files = {n: file for file, numbers in sources.videos.items() for n in numbers}
        paths = sources.pictures | {n: decoded / frame_file_name(n) for n in files}
        for n in sorted(paths):
            listed[name_of(video, n)] = _Frame(video, n, paths[n], files.get(n))
    return listed


def _read_video(frames: list[_Frame]) -> list[_Frame]:
    """Give each of one video's frames the digest of its picture, a reason, or both."""
    read = {frame.frame: frame for frame in frames}
    for frame in (frame for frame in frames if not frame.source):
        try:
            read_picture(frame.path)
            read[frame.frame] = frame._replace(digest=file_digest(frame.path))
        except BoxlessError as error:
            read[frame.frame] = frame._replace(reason=str(error))
    for source in {frame.source for frame in frames if frame.source}:
        paths = {frame.frame: frame.path for frame in frames if frame.source == source}
        discard_partials(paths[min(paths)].parent, {path.name for path in paths.values()})
        try:
            for decoded in decode_frames(source, set(paths)):
                number = decoded.number
                write_picture(decoded.rgb, paths[number])
                digest = file_digest(paths.pop(number))
                reason = STAND_IN if isinstance(decoded, StandIn) else None
                read[number] = read[number]._replace(
                    digest=digest, shot=decoded.shot, reason=reason
                )
        except NoRoomError:
            raise
        except BoxlessError as error:
            read |= {number: read[number]._replace(reason=str(error)) for number in paths}
    return list(read.values())


def _tables(frames: Collection[_Frame]) -> tuple[pd.DataFrame, pd.DataFrame]:
    pictures = PICTURES.from_rows(
        frame._asdict() | {"path": str(frame.path), "source": frame.source and str(frame.source)}
        for frame in frames
        if frame.digest
    )
    return pictures, EXCLUSIONS.from_rows(frame._asdict() for frame in frames if frame.reason)
