"""A graph is drawn on its frame, which is read again from its file."""

from pathlib import Path

from PIL import Image

from boxless.data.media.decoding import decode_frames, probe_video
from boxless.data.media.names import is_picture
from boxless.scene_graphs.prediction.graphs import SceneGraph
from boxless.scene_graphs.prediction.highlights import Highlighter
from boxless.scene_graphs.prediction.overlay import Canvas, picture_overlay
from boxless.scene_graphs.prediction.sources import printable
from boxless.vocabulary import Vocabulary


class FileOrigin:
    """This is the Origin that all the graphs of one file share."""

    def __init__(self, file: Path, vocabulary: Vocabulary, threshold: float) -> None:
        self.video, self.vocabulary = printable(file.as_posix()), vocabulary
        self._file = file.absolute()  # a notebook may change its folder
        self._threshold = threshold

    def draw(self, graph: SceneGraph, top: int | None) -> Image.Image:
        highlighter = Highlighter(self.vocabulary, self._threshold)
        shown = highlighter(graph, top)
        if is_picture(self._file):
            return picture_overlay(self._file, highlighter.of_picture(shown))
        [frame] = decode_frames(self._file, [graph.frame])
        canvas = Canvas.of_video(probe_video(self._file))
        return canvas.painted(frame.rgb, shown, canvas.boxes(graph), numbered=True)
