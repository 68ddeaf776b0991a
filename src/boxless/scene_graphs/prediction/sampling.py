"""Which frames of a video to look at, when another tool has given boxes for some."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median_low

from boxless.data.media.decoding import VideoInfo
from boxless.scene_graphs.prediction import PATIENCE


def frames_around_boxes(boxed: Sequence[int], interval: float, video: VideoInfo) -> list[int]:
    """Choose `boxed` frames that are `interval` seconds apart, and empty ones in every gap.

    Without the empty ones, tracks, events and the overlay would reach across the gaps. The steps
    of a tool that looked less often than `interval` are no gaps, up to PATIENCE.
    """
    chosen, least = [boxed[0]], int(interval * video.rate)
    for number in boxed[1:]:
        if number - chosen[-1] >= least:
            chosen.append(number)
    steps = [later - earlier for earlier, later in pairwise(chosen)]
    own_steps = [step for step in steps if step <= PATIENCE * video.rate]
    step = max(round(interval * video.rate), median_low(own_steps or [1]))

    empty = [*range(chosen[0] - step, 0, -step)]
    for earlier, later in pairwise(chosen):
        count = round((later - earlier) / step)
        empty += [earlier + (later - earlier) * n // count for n in range(1, count)]
    # The count of frames may be a frame or two out.
    empty += range(chosen[-1] + step, video.frame_count - 1, step)
    return sorted([*chosen, *empty])
