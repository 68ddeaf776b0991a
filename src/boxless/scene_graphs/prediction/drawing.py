"""A graph is drawn on its frame, which is read again from its file."""

from pathlib import Path

from PIL import Image

from boxless.data.media.decoding import decode_frames, probe_video
from boxless.data.media.names import is_picture
from boxless.data.media.pictures import read_picture
from boxless.scene_graphs.prediction.graphs import SceneGraph
from boxless.scene_graphs.prediction.highlights import FAINT, Highlighter
from boxless.scene_graphs.prediction.overlay import Canvas, picture_overlay
from boxless.scene_graphs.prediction.sources import printable
from boxless.vocabulary import Vocabulary


class FileOrigin:
    """This is the Origin that all the graphs of one file share."""

    def __init__(self, file: Path, vocabulary: Vocabulary, threshold: float) -> None:
        self.video, self.vocabulary = printable(file.as_posix()), vocabulary
        self._file = file.absolute()  # a notebook may change its folder
        self._faint = min(FAINT, threshold)

    def draw(self, graph: SceneGraph, top: int | None) -> Image.Image:
        highlighter = Highlighter(self.vocabulary, self._faint)
        shown = highlighter(graph, top)
        if is_picture(self._file):
            shown = shown if self.vocabulary.predicates else highlighter.by_class(shown)
            return picture_overlay(read_picture(self._file), shown)
        [frame] = decode_frames(self._file, [graph.frame])
        canvas = Canvas.of_video(probe_video(self._file))
        return canvas.painted(frame.rgb, shown, canvas.boxes(graph), numbered=True)
