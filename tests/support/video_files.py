"""Small videos for tests."""

from fractions import Fraction

import av
import numpy as np


def write_video(path, pictures, *, rate=10, rotation=0, ticks=None):
    """Encode RGB pictures. `ticks` are their times in frames, for a video of uneven rate."""
    path.parent.mkdir(parents=True, exist_ok=True)
    rate = Fraction(rate).limit_denominator(1001)
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate, {"preset": "ultrafast", "threads": "1"})
        if rotation:
            stream.set_display_rotation(rotation)
        for index, rgb in enumerate(pictures):
            if index == 0:
                stream.height, stream.width = rgb.shape[:2]
            frame = av.VideoFrame.from_ndarray(rgb, format="rgb24")
            frame.pts, frame.time_base = ticks[index] if ticks else index, 1 / rate
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def grey_ramp(count):
    """Pictures that tell their number: the nth has the level 2n."""
    return [np.full((32, 48, 3), 2 * n % 256, np.uint8) for n in range(1, count + 1)]


def ramp_number(rgb):
    return round(rgb.mean() / 2 + 0.25)  # the way through YUV darkens by up to one level
