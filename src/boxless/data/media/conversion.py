"""This module turns a decoded picture into the RGB that a player would show."""

import av
import numpy as np
from av.filter import Graph
from numpy.typing import NDArray

HDR_TRANSFERS = (16, 18)  # PQ and HLG, as ITU-T H.273 numbers them


class UprightRgb:
    """It makes one video's pictures upright, in standard range, and all of its first size."""

    def __init__(self) -> None:
        self._size: tuple[int, int] | None = None
        self._tone_mappers: dict[tuple[int, int, str], Graph] = {}

    def see(self, picture: av.VideoFrame) -> None:
        """Show it every picture, wanted or not, so that it knows the first."""
        self._size = self._size or (picture.width, picture.height)

    def __call__(self, picture: av.VideoFrame) -> NDArray[np.uint8]:
        """The result is RGB [H, W, 3]."""
        assert self._size
        shown = self._tone_mapped(picture) if picture.color_trc in HDR_TRANSFERS else picture
        rgb = shown.reformat(*self._size, "rgb24", threads=1).to_ndarray()
        across, down = _axes(picture)
        rgb = rgb.swapaxes(0, 1) if is_sideways(picture) else rgb
        rgb = rgb[:: -1 if down.sum() < 0 else 1, :: -1 if across.sum() < 0 else 1]
        return np.ascontiguousarray(rgb, dtype=np.uint8)

    def _tone_mapped(self, picture: av.VideoFrame) -> av.VideoFrame:
        kind = picture.width, picture.height, picture.format.name
        if kind not in self._tone_mappers:  # its table of colours takes a while to build
            graph = self._tone_mappers[kind] = Graph()
            graph.link_nodes(
                graph.add_buffer(None, *kind[:2], picture.format, time_base=picture.time_base),
                graph.add("scale", "out_transfer=bt709:out_primaries=bt709"),
                graph.add("format", "rgb24"),
                graph.add("buffersink"),
            ).configure()
        self._tone_mappers[kind].vpush(picture)
        return self._tone_mappers[kind].vpull()


def is_sideways(picture: av.VideoFrame) -> bool:
    across, _ = np.abs(_axes(picture))
    return bool(across[1] > across[0])


def _axes(picture: av.VideoFrame) -> NDArray[np.int64]:
    """The rows of the result [2, 2] give the shown x and y as weights of the stored x and y."""
    matrix = picture.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return np.eye(2, dtype=np.int64)
    return np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)[:2, :2].T.astype(np.int64)
