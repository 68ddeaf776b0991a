"""Frames of a video, one at a time, numbered as Action Genome numbers them.

Those numbers come from ffmpeg's plain dump to %06d.png: from 1, at a constant rate, with a
picture repeated across a gap in the timestamps. Counting decoded pictures gives other numbers.
"""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from boxless.errors import BoxlessError
from boxless.video.pictures import check_pixel_count

VIDEO_SUFFIXES = frozenset(
    {".3gp", ".avi", ".flv", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".webm", ".wmv"}
)

# PyAV would invent the timestamps that AVI lacks, one frame late and out of order.
_OPTIONS = {"fflags": "-genpts"}


class Frame(NamedTuple):
    number: int  # from 1
    time: float  # seconds from the start
    rgb: NDArray[np.uint8]  # [H, W, 3], upright


@dataclass(frozen=True)
class VideoInfo:
    rate: float  # frames a second
    frame_count: int  # from the duration: a video of uneven rate may differ by a frame or two
    width: int  # upright
    height: int


def probe_video(path: Path) -> VideoInfo:
    """Describe a video, decoding only its first picture."""
    with _opened(path) as (container, stream, rate):
        first = next(container.decode(stream), None)
        if first is None:
            raise BoxlessError(f"The video {path} has no frames.")
        if stream.frames and stream.duration and stream.time_base:
            end = float(((stream.start_time or 0) + stream.duration) * stream.time_base)
        else:  # with no index of frames, a header's duration is absent or a guess
            end = _end_of_packets(path)
        count = round((end - _start_time(container, first)) * rate)
        sideways = round(first.rotation / 90) % 2
        width, height = (first.height, first.width) if sideways else (first.width, first.height)
        return VideoInfo(rate, max(count, 1), width, height)


def decode_frames(path: Path, numbers: Iterable[int]) -> Iterator[Frame]:
    """The frames with these numbers, in rising order. One past the end is an error."""
    wanted = sorted(set(numbers), reverse=True)
    if not wanted:
        return
    if wanted[-1] < 1:
        raise BoxlessError(f"Frame {wanted[-1]} of {path} is listed, but frames count from 1.")
    last = 0
    with _opened(path) as (container, stream, rate):
        for last, picture in _numbered(container, stream, rate):
            while wanted[-1] <= last:
                number = wanted.pop()
                yield Frame(number, (number - 1) / rate, _upright_rgb(picture))
                if not wanted:
                    return
    raise BoxlessError(f"Frame {wanted[-1]} is past the end of {path}, which has {last} frames.")


def sample_frames(path: Path, interval: float) -> Iterator[Frame]:
    """Frame 1, then the frame nearest to each multiple of `interval` seconds, none twice."""
    with _opened(path) as (container, stream, rate):
        numbers = (1 + round(step * max(interval * rate, 1)) for step in itertools.count())
        number = next(numbers)
        for last, picture in _numbered(container, stream, rate):
            while number <= last:
                yield Frame(number, (number - 1) / rate, _upright_rgb(picture))
                number = next(numbers)
    if number == 1:
        raise BoxlessError(f"The video {path} has no frames.")


@contextmanager
def _opened(path: Path) -> Iterator[tuple[InputContainer, av.VideoStream, float]]:
    try:
        # An absolute path, so that no name is taken for a protocol.
        with av.open(path.absolute(), metadata_errors="replace", options=_OPTIONS) as container:
            stream = container.streams.best("video")
            if not isinstance(stream, av.VideoStream) or not stream.guessed_rate:
                raise BoxlessError(f"{path} holds no video.")
            check_pixel_count(path, stream.width, stream.height)
            stream.thread_count = 1  # callers decode several videos at once
            yield container, stream, float(stream.guessed_rate)
    except av.FFmpegError as error:
        raise BoxlessError(f"The video {path} is missing or corrupt: {error.strerror}.") from error


def _end_of_packets(path: Path) -> float:
    """The time at which the last picture ends, from one pass that decodes nothing."""
    with _opened(path) as (container, stream, rate):
        end = 0.0
        for packet in container.demux(stream):
            if packet.pts is not None and packet.time_base:
                end = max(end, float(packet.pts * packet.time_base) + 1 / rate)
            elif packet.size:
                end += 1 / rate
        return end


def _numbered(
    container: InputContainer, stream: av.VideoStream, rate: float
) -> Iterator[tuple[int, av.VideoFrame]]:
    """Each picture with the last frame number that shows it. The tolerances are ffmpeg's."""
    start, last, previous = None, 0, None
    for picture in container.decode(stream):
        if previous is None and picture.pts is not None:  # else pictures are simply counted
            start = _start_time(container, picture)
        # How many frames after its turn the picture is due.
        delay = 0.0
        if start is not None and picture.pts is not None:
            delay = (picture.time - start) * rate - last
        if delay > 1.1 and previous is not None:
            yield last + round(delay - 0.6), previous
        if delay >= -2.1:
            last += 1 + max(round(delay), 0)
            yield last, picture
        previous = picture


def _start_time(container: InputContainer, first: av.VideoFrame) -> float:
    """The time of frame 1, which comes before the first picture if the sound starts earlier."""
    if len(container.streams) == 1 and first.pts is not None:
        return first.time
    return (container.start_time or 0) / av.time_base


def _upright_rgb(picture: av.VideoFrame) -> NDArray[np.uint8]:
    rgb = picture.to_ndarray(format="rgb24", threads=1)
    return np.ascontiguousarray(np.rot90(rgb, round(picture.rotation / 90)), dtype=np.uint8)
