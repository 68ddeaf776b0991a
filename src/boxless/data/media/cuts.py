"""This module finds the cuts in a video. A *shot* is all that lies between two cuts."""

from fractions import Fraction

import av
import numpy as np
import pandas as pd
from av.filter import Graph
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from boxless.tables import FRAME_KEY

SIDE = 32  # of the pictures that are compared, in which noise and a hand's shake average out
THRESHOLD = 10  # ffmpeg's default, in percent of the range of colours


class ShotCounter:
    """It counts one video's cuts with ffmpeg's `scdet`, and must see every picture in order.

    That filter takes a change for a cut only if it is also sudden, so a steady pan is none.
    """

    def __init__(self) -> None:
        self.shot = 0  # of the last picture: the number of cuts before it
        self._seen = 0
        self._last: av.VideoFrame | None = None
        self._scaler, self._graph = VideoReformatter(), Graph()
        self._graph.link_nodes(
            self._graph.add_buffer(
                None, SIDE, SIDE, av.VideoFormat("rgb24"), time_base=Fraction(1)
            ),
            self._graph.add("scdet", "threshold=100"),  # at which it logs nothing
            self._graph.add("buffersink"),
        ).configure()

    def see(self, picture: av.VideoFrame) -> bool:
        """It says whether this picture is the first after a cut."""
        if picture is self._last:  # after a repeat, any movement would look sudden
            return False
        self._last, self._seen = picture, self._seen + 1
        small = self._scaler.reformat(picture, SIDE, SIDE, "rgb24", interpolation="AREA", threads=1)
        self._graph.vpush(small)
        score = float(self._graph.vpull().metadata["lavfi.scd.score"])
        # The first change has no earlier one to be compared with.
        is_cut = self._seen > 2 and score >= THRESHOLD
        if is_cut:
            self.shot += 1
        return is_cut


def shots_of(rows: pd.DataFrame, pictures: pd.DataFrame) -> NDArray[np.int64]:
    """It gives the shot [N] of the frame of each of the `rows`, as these PICTURES record it.

    Two frames of a video have a cut between them if their shots differ. A frame with no recorded
    shot, such as a picture that the user supplied, continues the shot before it.
    """
    frames = pd.concat([pictures[FRAME_KEY], rows[FRAME_KEY]]).drop_duplicates()
    frames = frames.merge(pictures[[*FRAME_KEY, "shot"]], how="left").sort_values(FRAME_KEY)
    frames["shot"] = frames.groupby("video")["shot"].ffill().fillna(0)
    return rows[FRAME_KEY].merge(frames, how="left")["shot"].to_numpy(np.int64)
