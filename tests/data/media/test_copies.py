from pathlib import Path

from boxless.data.media.copies import training_copies
from boxless.storage.digests import file_digest
from boxless.tables import FRAMES


def frames_of(root, train, test):
    """Each video is the bytes of its file, or a list of those of its frames' pictures."""
    rows = []
    for split, videos in {"train": train, "test": test}.items():
        for video, content in videos.items():
            is_whole = isinstance(content, bytes)
            for frame, own in enumerate([content] if is_whole else content, 1):
                name = video if is_whole else f"{video}-{frame}.png"
                if own:
                    (root / name).write_bytes(own)
                files = {"video_file": video, "picture_file": None if is_whole else name}
                rows.append({"video": video, "frame": frame, "split": split, **files})
    return FRAMES.from_rows(rows)


def test_only_a_test_video_with_all_of_a_training_ones_bytes_is_a_copy(tmp_path):
    train = {"hall": b"hall", "yard": b"yard", "yard2": b"yard", "clip": [b"1", b"2"], "lost": b""}
    test = {"porch": b"hall", "ball": b"ball", "ball2": b"ball", "absent": b""}
    test |= {"same": [b"1", b"2"], "other": [b"1", b"3"]}
    for empty in ("lost", "void"):
        (tmp_path / empty).touch()
    frames = frames_of(tmp_path, train, test | {"void": b""})
    assert training_copies(frames, tmp_path) == {"porch": "hall", "same": "clip"}


def test_a_file_is_read_whole_only_if_its_size_and_middle_are_anothers(tmp_path):
    def digest(file):
        read.append(Path(file).name)
        return file_digest(file)

    read, train = [], {"a": b"aaaa", "longer": b"aaaaa", "b": b"bbbb"}
    assert training_copies(frames_of(tmp_path, train, {"c": b"caaa"}), tmp_path, digest) == {}
    assert read == ["a", "c"]
