import wave

import numpy as np
import pytest
from video_files import grey_ramp, ramp_number, write_video

from boxless.core.errors import BoxlessError
from boxless.data.media import pictures
from boxless.data.media.decoding import VideoInfo, decode_frames, probe_video, sample_frames

READERS = [
    probe_video,
    lambda path: list(decode_frames(path, [1])),
    lambda path: list(sample_frames(path, 1)),
]


@pytest.fixture(params=["mp4", "mkv", "mov", "avi"])
def ramp(tmp_path, request):
    return write_video(tmp_path / f"ramp.{request.param}", grey_ramp(25))


def test_the_probe_agrees_with_decoding(ramp):
    assert probe_video(ramp) == VideoInfo(rate=10, frame_count=25, width=48, height=32)
    assert [frame.number for frame in sample_frames(ramp, 0)] == list(range(1, 26))


def test_listed_frames_come_once_each_in_order(ramp):
    frames = [(n, time, ramp_number(rgb)) for n, time, rgb, _ in decode_frames(ramp, [25, 1, 7, 7])]
    assert frames == [(1, 0, 1), (7, 0.6, 7), (25, 2.4, 25)]
    assert list(decode_frames(ramp, [])) == []


def test_sampling_does_not_drift(ramp):
    frames = list(sample_frames(ramp, 0.33))
    assert [frame.number for frame in frames] == [1, 4, 8, 11, 14, 17, 21, 24]
    assert all(ramp_number(frame.rgb) == frame.number for frame in frames)


def test_numbers_start_at_the_first_timestamp(tmp_path):
    path = write_video(tmp_path / "late.mkv", grey_ramp(9), ticks=range(50, 59))
    assert [ramp_number(frame.rgb) for frame in sample_frames(path, 0)] == list(range(1, 10))
    assert probe_video(path).frame_count == 9


@pytest.mark.parametrize(("number", "message"), [(27, "27 is past the end.*has 25"), (0, "from 1")])
def test_a_frame_outside_the_video_is_named(ramp, number, message):
    with pytest.raises(BoxlessError, match=message):
        list(decode_frames(ramp, [3, number]))


@pytest.mark.parametrize("quarter_turns", [1, 2, -1])
def test_rotation_is_followed(tmp_path, quarter_turns):
    stored = np.zeros((32, 48, 3), np.uint8)
    stored[:16, :16] = 255
    path = write_video(tmp_path / "phone.mp4", [stored] * 3, rotation=90 * quarter_turns)
    upright = np.rot90(stored, quarter_turns)  # both count anticlockwise
    [frame] = decode_frames(path, [2])
    np.testing.assert_array_equal(frame.rgb > 128, upright > 128)
    info = probe_video(path)
    assert (info.height, info.width) == upright.shape[:2]


@pytest.mark.parametrize("read", READERS)
def test_what_is_not_a_usable_video_is_named(tmp_path, monkeypatch, read):
    with pytest.raises(BoxlessError, match=r"absent\.mp4 is missing"):
        read(tmp_path / "absent.mp4")

    (tmp_path / "text.mp4").write_text("Not found")
    with pytest.raises(BoxlessError, match=r"text\.mp4 is missing or corrupt"):
        read(tmp_path / "text.mp4")

    with wave.open(str(tmp_path / "sound.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(1600))
    with pytest.raises(BoxlessError, match=r"sound\.wav holds no video"):
        read(tmp_path / "sound.wav")

    monkeypatch.setattr(pictures, "MAX_PIXELS", 1000)
    with pytest.raises(BoxlessError, match=r"big\.mp4 has 48 × 32 pixels"):
        read(write_video(tmp_path / "big.mp4", grey_ramp(2)))
