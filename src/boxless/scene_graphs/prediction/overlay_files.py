"""The overlay as a picture, or as a video that is written while its graphs arrive."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path

import av

from boxless.data.media.decoding import Frame, probe_video, sample_frames
from boxless.data.media.names import is_picture
from boxless.data.media.pictures import read_picture
from boxless.data.vocabulary import Vocabulary
from boxless.scene_graphs.prediction.graphs import SceneGraph
from boxless.scene_graphs.prediction.overlay import Canvas


def write_overlay(
    source: Path, graphs: Iterable[SceneGraph], vocabulary: Vocabulary, top: int | None, path: Path
) -> None:
    if is_picture(source):
        [graph] = graphs
        canvas = Canvas(graph.width, graph.height)
        canvas.painted(read_picture(source), canvas.draw(graph, vocabulary, top)).save(path, "PNG")
        return

    info = probe_video(source)
    canvas = Canvas(info.width * info.pixel_aspect, info.height)
    rate = Fraction(info.rate).limit_denominator(1001)
    with av.open(path.absolute(), "w", "mp4", options={"movflags": "+faststart"}) as container:
        stream = container.add_stream("libx264", rate, {"preset": "veryfast"})
        stream.width, stream.height, stream.pix_fmt = canvas.width, canvas.height, "yuv420p"
        drawn = None
        # Decoding a second time costs less than holding a chunk's pictures would.
        for frame, graph in _with_nearest(sample_frames(source, 0), graphs):
            if graph is not drawn:
                drawn, layer = graph, canvas.draw(graph, vocabulary, top)
            picture = av.VideoFrame.from_image(canvas.painted(frame.rgb, layer))
            picture.pts, picture.time_base = frame.number - 1, 1 / rate
            container.mux(stream.encode(picture))
        container.mux(stream.encode())


def _with_nearest(
    frames: Iterable[Frame], graphs: Iterable[SceneGraph]
) -> Iterator[tuple[Frame, SceneGraph]]:
    later = iter(graphs)
    current, following = next(later), next(later, None)
    for frame in frames:
        while following and following.frame - frame.number < frame.number - current.frame:
            current, following = following, next(later, None)
        yield frame, current
