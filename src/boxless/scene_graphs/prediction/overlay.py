"""A frame's best pairs or its surest boxes, drawn over a picture or a video."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Self

import av
import cv2
import matplotlib
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from boxless.core.boxes import Floats
from boxless.data.media.decoding import Frame, VideoInfo, probe_video, sample_frames
from boxless.data.media.pictures import read_picture
from boxless.scene_graphs.prediction.graphs import SceneGraph
from boxless.scene_graphs.prediction.highlights import Highlights

Pixels = NDArray[np.uint8]

LONG_SIDE = (640, 1920)  # a picture is scaled into this range, so that text has room
LEAST_SIDE = 360  # and a strip is padded to this
INK, SHADE = "#000000", "#000000C0"


def picture_overlay(source: Path, shown: Highlights) -> Image.Image:
    rgb, canvas = read_picture(source), Canvas(shown.graph.width, shown.graph.height)
    return canvas.painted(rgb, shown, canvas.boxes(shown.graph), numbered=bool(shown.triplets))


def write_video_overlay(source: Path, samples: Iterable[Highlights], path: Path) -> None:
    info = probe_video(source)
    canvas = Canvas.of_video(info)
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


class Canvas:
    """A canvas has the size of an overlay. Both sides are even, as H.264 needs."""

    def __init__(self, width: float, height: float) -> None:
        longest = max(width, height)
        scale = min(max(longest, LONG_SIDE[0]), LONG_SIDE[1]) / longest
        self.picture = tuple(max(2 * round(side * scale / 2), 2) for side in (width, height))
        self.width, self.height = (max(side, LEAST_SIDE) for side in self.picture)

    @classmethod
    def of_video(cls, info: VideoInfo) -> Self:
        return cls(info.width * info.pixel_aspect, info.height)

    def boxes(self, graph: SceneGraph) -> dict[int, Floats]:
        """Give each track's corners [4] on the canvas."""
        scale = np.tile(np.divide(self.picture, (graph.width, graph.height)), 2)
        return {entity.track: np.array(entity.box) * scale for entity in graph.entities}

    def painted(
        self, rgb: Pixels, shown: Highlights, boxes: Mapping[int, Floats], *, numbered: bool
    ) -> Image.Image:
        """Paint the picture [H, W, 3], with each track at its place in `boxes`."""
        method = cv2.INTER_AREA if rgb.shape[1] > self.picture[0] else cv2.INTER_LINEAR
        result = Image.new("RGB", (self.width, self.height))
        result.paste(Image.fromarray(cv2.resize(rgb, self.picture, interpolation=method)))
        pen, colours = _Pen(result), shown.colours
        at = {entity.track: boxes[entity.track].tolist() for entity in shown.entities}

        for triplet in reversed(shown.triplets):
            subject, object_ = triplet.subject.track, triplet.object.track
            if subject != object_:
                pen.link(at[subject], at[object_], colours[object_])
        for entity in reversed(shown.entities):
            pen.box(at[entity.track], colours[entity.track])
        for line, triplet in enumerate(shown.triplets):
            track = triplet.object.track
            pen.caption(line, track, triplet.text, f"{triplet.score:.2f}", colours[track])
        for entity in shown.entities:
            text = f"{entity.name} {entity.track}" if numbered else entity.name
            if not shown.triplets:
                text += f"{':' if numbered else ''} {entity.confidence:.2f}"
            pen.tag(at[entity.track], text, colours[entity.track])
        return result


def _between_samples(
    frames: Iterable[Frame], samples: Iterable[Highlights], canvas: Canvas
) -> Iterator[tuple[Frame, Highlights, dict[int, Floats]]]:
    """Yield each frame with its nearest sample, and with boxes that move between samples."""
    later = ((shown, canvas.boxes(shown.graph)) for shown in samples)
    (before, starts), following = next(later), next(later, None)
    for frame in frames:
        while following and following[0].graph.frame <= frame.number:
            (before, starts), following = following, next(later, None)
        if not following or following[0].graph.shot != before.graph.shot:
            yield frame, before, starts
            continue
        after, ends = following
        gone, step = frame.number - before.graph.frame, after.graph.frame - before.graph.frame
        share = gone / step
        moving = {n: starts[n] + share * (ends[n] - starts[n]) for n in starts.keys() & ends}
        # The frame on screen at halfway, where an event starts, shows the later sample.
        yield frame, after if gone >= max(step // 2, 1) else before, starts | ends | moving


class _Pen:
    def __init__(self, picture: Image.Image) -> None:
        self.draw = ImageDraw.Draw(picture, "RGBA")
        self.width, self.height = picture.size
        self.font = _font(max(14, round((self.width * self.height) ** 0.5 / 36)))
        self.row, self.margin = round(1.4 * self.font.size), round(0.35 * self.font.size)
        self.stroke = max(2, round(self.font.size / 6))
        self.written: list[tuple[float, float, float, float]] = []

    def box(self, box_xyxy: Sequence[float], colour: str) -> None:
        self.draw.rectangle(box_xyxy, outline=INK, width=self.stroke + 1)
        self.draw.rectangle(box_xyxy, outline=colour, width=self.stroke)

    def link(self, a_xyxy: Sequence[float], b_xyxy: Sequence[float], colour: str) -> None:
        ends = [((x1 + x2) / 2, (y1 + y2) / 2) for x1, y1, x2, y2 in (a_xyxy, b_xyxy)]
        self.draw.line(ends, colour, self.stroke)
        for end in ends:
            self.draw.circle(end, 2 * self.stroke, colour, INK)

    def caption(self, line: int, number: int, text: str, score: str, colour: str) -> None:
        top = line * self.row
        left = self._write(0, top, str(number), INK, colour)
        room = self.width - left - self._length(f"  {score}")
        self._write(left, top, f"{self._shortened(text, room)}  {score}", "#FFFFFF", SHADE)

    def tag(self, box_xyxy: Sequence[float], text: str, colour: str) -> None:
        """Write above the box, or as near below that as is free of other text."""
        text = self._shortened(text, self.width / 2)
        length = self._length(text)
        x = max(min(box_xyxy[0], self.width - length), 0)
        wanted = max(box_xyxy[1] - self.row, 0)
        for y in sorted({wanted, *(spot[3] + 1 for spot in self.written if spot[3] >= wanted)}):
            if not any(
                x < right and left < x + length and y < bottom and top < y + self.row
                for left, top, right, bottom in self.written
            ):
                self._write(x, min(y, self.height - self.row), text, INK, colour)
                return

    def _write(self, x: float, y: float, text: str, ink: str, ground: str) -> float:
        right = x + self._length(text)
        self.written.append((x, y, right, y + self.row))
        self.draw.rectangle(self.written[-1], ground)
        self.draw.text((x + self.margin, y + self.row / 2), text, ink, self.font, anchor="lm")
        return right

    def _length(self, text: str) -> float:
        return self.font.getlength(text) + 2 * self.margin

    def _shortened(self, text: str, room: float) -> str:
        text = text[:200]
        while len(text) > 1 and self.font.getlength(text) > room:
            text = text[:-2] + "…"
        return text


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), size)
