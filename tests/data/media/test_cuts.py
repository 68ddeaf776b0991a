import numpy as np
import pandas as pd
import pytest
from video_files import write_video

from boxless.data.media.cuts import shots_of
from boxless.data.media.decoding import decode_frames, sample_frames
from boxless.data.media.extraction import extract_frames
from boxless.data.media.pictures import write_picture
from boxless.storage.kept import Store
from boxless.tables import FRAMES, PICTURES


def room(seed):
    return (
        np.random.default_rng(seed)
        .integers(0, 256, (4, 6, 3), np.uint8)
        .repeat(16, 0)
        .repeat(16, 1)
    )


def rooms(*lengths):
    return [room(seed) for seed, length in enumerate(lengths) for _ in range(length)]


def test_each_cut_counts_even_between_wanted_frames(tmp_path):
    video = write_video(tmp_path / "a.mp4", rooms(4, 3, 3))
    assert [frame.shot for frame in sample_frames(video, 0)] == [0] * 4 + [1] * 3 + [2] * 3
    assert [frame.shot for frame in decode_frames(video, [2, 9, 11])] == [0, 2, 2]


def test_sampling_adds_the_first_frame_of_each_shot(tmp_path):
    video = write_video(tmp_path / "a.mp4", rooms(5, 3, 4, 3))
    expected = [(1, 0), (6, 1), (9, 2), (11, 2), (13, 3)]
    for frames in (sample_frames(video, 0.5), decode_frames(video, [1, 6, 11], at_cuts=True)):
        assert [(frame.number, frame.shot) for frame in frames] == expected


@pytest.mark.parametrize("ticks", [None, [0, 1, 2, 3, 8, 9, 10, 11]])
def test_a_fast_pan_is_no_cut_even_where_pictures_were_dropped(tmp_path, ticks):
    pan = [np.roll(room(0), 8 * step, axis=1) for step in range(8)]
    assert np.abs(pan[1].astype(int) - pan[0]).mean() > 0.12 * 256
    video = write_video(tmp_path / "a.mp4", pan, ticks=ticks)
    assert {frame.shot for frame in sample_frames(video, 0)} == {0}


def test_extraction_records_the_same_shots_whatever_it_has_kept(tmp_path):
    write_video(tmp_path / "a.mp4", rooms(4, 3, 3))
    write_picture(room(1), tmp_path / "6.png")

    def shots(numbers):
        frames = FRAMES.from_rows(
            {"video": "a.mp4", "frame": n, "picture_file": f"{n}.png", "video_file": "a.mp4"}
            for n in numbers
        )
        store = Store(tmp_path / "kept", "all")
        pictures, _ = extract_frames(
            frames, tmp_path, tmp_path / "out", skip_unreadable=False, threads=1, store=store
        )
        PICTURES.write(pictures, tmp_path / "pictures.parquet")
        return PICTURES.read(tmp_path / "pictures.parquet")["shot"].fillna(-1).tolist()

    assert shots([5, 6]) == [1, -1]
    assert shots([1, 5, 6, 9]) == shots([1, 5, 6, 9]) == [0, 1, -1, 2]


def test_a_frame_of_no_known_shot_continues_the_one_before():
    known = [("a", 9, 2), ("a", 1, 0), ("a", 5, 1), ("a", 6, None), ("b", 1, None)]
    pictures = PICTURES.from_rows({"video": v, "frame": n, "shot": shot} for v, n, shot in known)
    asked = [("b", 1), ("a", 9), ("a", 6), ("a", 7), ("a", 1), ("a", 9), ("c", 3)]
    rows = pd.DataFrame(asked, columns=["video", "frame"])
    assert shots_of(rows, pictures).tolist() == [0, 2, 1, 1, 0, 2, 0]
    assert shots_of(rows[:0], pictures).tolist() == []
