"""The overlay as a picture, or as a video that is written while its graphs arrive."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path

import av

from boxless.core.boxes import Floats
from boxless.data.media.decoding import Frame, probe_video, sample_frames
from boxless.data.media.pictures import read_picture
from boxless.scene_graphs.prediction.highlights import Highlights
from boxless.scene_graphs.prediction.overlay import Canvas


def write_picture_overlay(source: Path, shown: Highlights, path: Path) -> None:
    canvas, numbered = Canvas(shown.graph.width, shown.graph.height), bool(shown.triplets)
    boxes = canvas.boxes(shown.graph)
    canvas.painted(read_picture(source), shown, boxes, numbered=numbered).save(path, "PNG")


def write_video_overlay(source: Path, samples: Iterable[Highlights], path: Path) -> None:
    info = probe_video(source)
    canvas = Canvas(info.width * info.pixel_aspect, info.height)
    rate = Fraction(info.rate).limit_denominator(1001)
    with av.open(path.absolute(), "w", "mp4", options={"movflags": "+faststart"}) as container:
        stream = container.add_stream("libx264", rate, {"preset": "veryfast"})
        stream.width, stream.height, stream.pix_fmt = canvas.width, canvas.height, "yuv420p"
        # Decoding a second time costs less than holding a chunk's pictures would.
        for frame, shown, boxes in _between_samples(sample_frames(source, 0), samples, canvas):
            picture = av.VideoFrame.from_image(
                canvas.painted(frame.rgb, shown, boxes, numbered=True)
            )
            picture.pts, picture.time_base = frame.number - 1, 1 / rate
            container.mux(stream.encode(picture))
        container.mux(stream.encode())


def _between_samples(
    frames: Iterable[Frame], samples: Iterable[Highlights], canvas: Canvas
) -> Iterator[tuple[Frame, Highlights, dict[int, Floats]]]:
    """Each frame with its nearest sample, and the boxes on their way from one to the next."""
    later = ((shown, canvas.boxes(shown.graph)) for shown in samples)
    (before, starts), following = next(later), next(later, None)
    for frame in frames:
        while following and following[0].graph.frame <= frame.number:
            (before, starts), following = following, next(later, None)
        if not following:
            yield frame, before, starts
            continue
        after, ends = following
        gone, step = frame.number - before.graph.frame, after.graph.frame - before.graph.frame
        share = gone / step
        moving = {n: starts[n] + share * (ends[n] - starts[n]) for n in starts.keys() & ends}
        # The frame on screen at halfway, where an event starts, shows the later sample.
        yield frame, after if gone >= max(step // 2, 1) else before, starts | ends | moving
