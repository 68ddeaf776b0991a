"""This module decodes a video's frames, and numbers them as Action Genome does.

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

from boxless.core.errors import BoxlessError
from boxless.data.media.conversion import UprightRgb, is_sideways
from boxless.data.media.cuts import ShotCounter
from boxless.data.media.pictures import check_pixel_count

CUT_SECONDS = 0.5  # by which a whole file may end before its header says

# PyAV would invent the timestamps that AVI lacks, one frame late and out of order.
_OPTIONS = {"fflags": "-genpts"}


class Frame(NamedTuple):
    number: int  # from 1
    time: float  # seconds from the start
    rgb: NDArray[np.uint8]  # [H, W, 3], upright
    shot: int = 0  # the number of cuts before it


class StandIn(Frame):
    """The last picture stands in for the frame after it."""


@dataclass(frozen=True)
class VideoInfo:
    rate: float  # frames a second
    frame_count: int  # from the duration: a video of uneven rate may differ by a frame or two
    width: int  # upright
    height: int
    pixel_aspect: float = 1  # a pixel's width over its height, as a player shows it

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    @property
    def duration(self) -> float:
        return self.frame_count / self.rate


def probe_video(path: Path, *, trust_header: bool = True) -> VideoInfo:
    """Describe a video, decoding only its first picture. A cut file's header overstates it."""
    with _opened(path) as (container, stream, rate):
        first = next(container.decode(stream), None)
        if first is None:
            raise BoxlessError(f"The video {path} has no frames.")
        if trust_header and stream.frames and stream.duration and stream.time_base:
            end = float(((stream.start_time or 0) + stream.duration) * stream.time_base)
        else:  # with no index of frames, a header's duration is absent or a guess
            end = _end_of_packets(path)
        count = round((end - _start_time(container, first)) * rate)
        shape = first.width, first.height, float(stream.sample_aspect_ratio or 1)
        if is_sideways(first):
            shape = first.height, first.width, 1 / shape[2]
        return VideoInfo(rate, max(count, 1), *shape)


def decode_frames(path: Path, numbers: Iterable[int], *, at_cuts: bool = False) -> Iterator[Frame]:
    """The frames with these numbers come in rising order, with the first after each cut if asked.

    One just past the end gets the last picture, marked as a stand-in: the ffmpeg 2.8 that dumped
    Action Genome could repeat a video's first frame. Any later one is an error.
    """
    wanted = sorted(set(numbers), reverse=True)
    if not wanted:
        return
    if wanted[-1] < 1:
        raise BoxlessError(f"Frame {wanted[-1]} of {path} is listed, but frames count from 1.")
    last, rgb_of, cuts = 0, UprightRgb(), ShotCounter()
    with _opened(path) as (container, stream, rate):
        for first, last, picture in _spanned(container, stream, rate):
            rgb_of.see(picture)
            if cuts.see(picture) and at_cuts and first not in wanted:
                wanted.append(first)
            while wanted and wanted[-1] <= last:
                number = wanted.pop()
                yield Frame(number, (number - 1) / rate, rgb_of(picture), cuts.shot)
            if not wanted and not at_cuts:
                return
        for number in reversed(wanted):
            check_frame_number(path, number, last)
            yield StandIn(number, last / rate, rgb_of(picture), cuts.shot)


def check_frame_number(path: Path, number: int, count: int) -> None:
    if number > count + 1 or not count:  # the last picture stands in for one more
        raise BoxlessError(f"Frame {number} is past the end of {path}, which has {count} frames.")


def sample_frames(path: Path, interval: float) -> Iterator[Frame]:
    """It yields each shot's first frame, and the nearest to each multiple of `interval` seconds."""
    last, rgb_of, cuts = 0, UprightRgb(), ShotCounter()
    with _opened(path) as (container, stream, rate):
        promised = (container.duration or 0) / av.time_base - CUT_SECONDS
        if container.format.name == "avi":  # whose duration ffmpeg fits to the file's size
            promised = float(stream.frames * (stream.time_base or 0)) - CUT_SECONDS
        numbers = (1 + round(step * max(interval * rate, 1)) for step in itertools.count())
        number = next(numbers)
        for first, last, picture in _spanned(container, stream, rate):
            rgb_of.see(picture)
            if cuts.see(picture) and first < number:
                yield Frame(first, (first - 1) / rate, rgb_of(picture), cuts.shot)
            while number <= last:
                yield Frame(number, (number - 1) / rate, rgb_of(picture), cuts.shot)
                number = next(numbers)
    if not last:
        raise BoxlessError(f"The video {path} has no frames.")
    # Sound may outlast the pictures of a whole file.
    if last / rate < promised and _end_of_packets(path, of_sound_too=True) < promised:
        raise BoxlessError(
            f"The video {path} is cut short: it ends at {last / rate:.1f} s of "
            f"{promised + CUT_SECONDS:.1f} s. Copy it again, or keep what is there with "
            "`ffmpeg -i FILE -c copy NEW`."
        )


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


def _end_of_packets(path: Path, *, of_sound_too: bool = False) -> float:
    """It finds the time at which the last picture ends, in one pass that decodes nothing."""
    with _opened(path) as (container, stream, rate):
        end = 0.0
        for packet in container.demux() if of_sound_too else container.demux(stream):
            if packet.pts is not None and packet.time_base:
                length = max(float((packet.duration or 0) * packet.time_base), 1 / rate)
                end = max(end, float(packet.pts * packet.time_base) + length)
            elif packet.size and packet.stream.index == stream.index:
                end += 1 / rate
        return end


def _spanned(
    container: InputContainer, stream: av.VideoStream, rate: float
) -> Iterator[tuple[int, int, av.VideoFrame]]:
    """Each picture comes with the first and the last frame number that show it."""
    first = 1
    for last, picture in _numbered(container, stream, rate):
        yield first, last, picture
        first = last + 1


def _numbered(
    container: InputContainer, stream: av.VideoStream, rate: float
) -> Iterator[tuple[int, av.VideoFrame]]:
    """Each picture comes with the last frame number that shows it. The tolerances are ffmpeg's."""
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

    # At an uneven rate, the last picture may last for several frames.
    if start is not None and previous and previous.pts is not None and previous.time_base:
        end = round((float((previous.pts + previous.duration) * previous.time_base) - start) * rate)
        if end > last:
            yield end, previous


def _start_time(container: InputContainer, first: av.VideoFrame) -> float:
    """Frame 1 comes before the first picture if the sound starts earlier."""
    if len(container.streams) == 1 and first.pts is not None:
        return first.time
    return (container.start_time or 0) / av.time_base
