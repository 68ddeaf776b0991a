import pytest

from boxless.core.text import word_finder
from boxless.data.media.names import video_finder

VIDEOS = ["a.mp4", "x/a.mp4", "x/b.mp4", "y/b.mp4", "y/c.dv", "y/d.e.mp4"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Hotdog", ["hotdog"]),
        ("hot_dog", ["hot dog"]),
        ("TeddyBear", ["teddy_bear"]),
        ("hot.dog", ["hot dog", "hotdog"]),
        ("dog", []),
    ],
)
def test_a_word_is_found_by_its_nearest_spelling(typed, meant):
    assert word_finder(["hot dog", "hotdog", "teddy_bear"])(typed) == meant


@pytest.mark.parametrize("moved", [False, True])
@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("A.MP4", ["a.mp4"]),
        ("X\\b", ["x/b.mp4"]),
        ("b", ["x/b.mp4", "y/b.mp4"]),
        ("c", ["y/c.dv"]),
        ("d.e", ["y/d.e.mp4"]),
        ("d", []),
    ],
)
def test_a_video_is_found_without_its_folder_or_extension(typed, meant, moved):
    assert video_finder(VIDEOS, moved=moved)(typed) == meant


def test_only_a_moved_video_is_found_in_another_folder():
    assert video_finder(VIDEOS)("z/d.e.avi") == []
    assert video_finder(VIDEOS, moved=True)("z/d.e.avi") == ["y/d.e.mp4"]
