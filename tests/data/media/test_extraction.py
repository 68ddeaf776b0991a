import json
from pathlib import Path

import pandas as pd
import pytest
from decoded_frames import extract_frames
from places import TESTS
from video_files import grey_ramp, ramp_number, write_video

from boxless.core.errors import BoxlessError
from boxless.data.media import extraction
from boxless.data.media.pictures import read_picture, write_picture
from boxless.storage.kept import Store
from boxless.tables import EXCLUSIONS, FRAMES, PICTURES

GOLDEN = TESTS / "golden/frames"
EXPECTED_STAMPS = json.loads((GOLDEN / "expected.json").read_bytes())


def listed(numbers_by_video):
    return FRAMES.from_rows(
        {"video": video, "frame": n, "picture_file": f"frames/{video}/{n}.png", "video_file": video}
        for video, numbers in numbers_by_video.items()
        for n in numbers
    )


def extract(frames, root, *, skip_unreadable=False, threads=1):
    return extract_frames(
        frames, root, root / "out", skip_unreadable=skip_unreadable, threads=threads
    )


def stamp(rgb):
    return sum(int(rgb[24, 10 + 20 * bit].mean() > 128) << bit for bit in range(8))


@pytest.mark.golden
@pytest.mark.parametrize("video", EXPECTED_STAMPS)
def test_frames_are_numbered_as_ffmpeg_numbers_them(tmp_path, video):
    allowed = dict(enumerate(EXPECTED_STAMPS[video], 1))
    frames = listed({video: range(1, len(allowed) + 2)})
    _, exclusions = extract_frames(frames, GOLDEN, tmp_path, skip_unreadable=True, threads=1)
    for number, stamps in allowed.items():
        assert stamp(read_picture(tmp_path / video / f"{number:06d}.png")) in stamps, number
    assert exclusions.frame.tolist() == [len(allowed) + 1]


def test_only_listed_frames_are_written_whatever_the_threads(tmp_path):
    frames = listed({"a.mp4": [2, 9], "sub/b.mp4": [5], "c.mp4": [1]})
    for video in frames.video.unique():
        write_video(tmp_path / video, grey_ramp(10))
    pictures, exclusions = extract(frames, tmp_path, threads=3)
    assert exclusions.empty
    assert [ramp_number(read_picture(Path(path))) for path in pictures.path] == [2, 9, 5, 1]
    assert {str(p) for p in (tmp_path / "out").rglob("*") if p.is_file()} == set(pictures.path)
    pd.testing.assert_frame_equal(extract(frames, tmp_path, threads=1)[0], pictures)


def test_existing_pictures_are_used_where_they_lie(tmp_path):
    existing = tmp_path / "frames/a.mp4/3.png"
    write_picture(grey_ramp(1)[0], existing)
    assert extract(listed({"a.mp4": [3]}), tmp_path)[0].path.tolist() == [str(existing)]
    assert not (tmp_path / "out").exists()

    write_video(tmp_path / "a.mp4", grey_ramp(5))
    paths = extract(listed({"a.mp4": [3, 4]}), tmp_path)[0].path.tolist()
    assert paths == [str(existing), str(tmp_path / "out/a.mp4/000004.png")]


@pytest.mark.parametrize(
    ("video", "number", "message"),
    [
        ("good.mp4", 7, r"Frame 7 is past the end of .*good\.mp4"),
        ("corrupt.mp4", 1, r"corrupt\.mp4 is missing or corrupt"),
        ("absent.mp4", 1, r"absent\.mp4 is missing"),
        ("good.mp4", 4, r"4\.png is missing or corrupt"),
    ],
)
def test_what_cannot_be_read_stops_the_job_or_is_listed(tmp_path, video, number, message):
    good = write_video(tmp_path / "good.mp4", grey_ramp(5))
    (tmp_path / "corrupt.mp4").write_bytes(good.read_bytes()[:500])
    (tmp_path / "frames/good.mp4").mkdir(parents=True)
    (tmp_path / "frames/good.mp4/4.png").write_text("Not found")
    frames = FRAMES.concat([listed({"good.mp4": [2]}), listed({video: [number]})])
    with pytest.raises(BoxlessError, match=rf"{message}.*\n.*skip_unreadable"):
        extract(frames, tmp_path)

    pictures, exclusions = extract(frames, tmp_path, skip_unreadable=True)
    assert pictures[["video", "frame"]].to_numpy().tolist() == [["good.mp4", 2]]
    assert exclusions[["video", "frame"]].to_numpy().tolist() == [[video, number]]
    assert exclusions.reason.str.contains(message).all()


@pytest.mark.parametrize("column", ["video", "video_file", "picture_file"])
@pytest.mark.parametrize("name", ["../a.mp4", "b/../../a.mp4", "..\\a.mp4", "{outside}", "", "."])
def test_no_name_leads_outside_its_folder(tmp_path, column, name):
    root = tmp_path / "root"
    write_video(root / "a.mp4", grey_ramp(2))
    frames = listed({"a.mp4": [1]}).assign(**{column: name.format(outside=tmp_path / "a.mp4")})
    with pytest.raises(BoxlessError, match="does not lead to a file inside"):
        extract(frames, root, skip_unreadable=True)
    assert not list(tmp_path.rglob("*.png"))


def test_no_frames_give_empty_tables(tmp_path):
    pictures, exclusions = extract(FRAMES.from_rows(), tmp_path)
    pd.testing.assert_frame_equal(pictures, PICTURES.from_rows())
    pd.testing.assert_frame_equal(exclusions, EXCLUSIONS.from_rows())


def test_only_frames_that_are_new_changed_or_cut_are_decoded_again(tmp_path, monkeypatch):
    decoded, decode = [], extraction.decode_frames
    monkeypatch.setattr(
        extraction, "decode_frames", lambda path, own: decoded.extend(own) or decode(path, own)
    )

    def job(root, numbers):
        decoded.clear()
        store, out = Store(tmp_path / "kept", "all"), tmp_path / "out"
        options = {"skip_unreadable": False, "threads": 1}
        frames = listed({"a.mp4": numbers})
        tables = extraction.extract_frames(frames, root, out, **options, store=store)
        outputs = {name: tmp_path / name for name in extraction.OUTPUTS}
        for (name, table), rows in zip(extraction.OUTPUTS.items(), tables, strict=True):
            table.write(rows, outputs[name])
        store.keep(outputs)
        again = sorted(decoded)
        for table, fresh in zip(tables, extract_frames(frames, root, out, **options), strict=True):
            pd.testing.assert_frame_equal(table, fresh)
        assert tables[1].frame.tolist() == [n for n in numbers if n == 6]  # it has a stand-in
        return again

    write_video(tmp_path / "root/a.mp4", grey_ramp(5))
    assert job(tmp_path / "root", [1, 2, 6]) == [1, 2, 6]
    moved = (tmp_path / "root").rename(tmp_path / "moved")
    assert job(moved, [1, 3, 6]) == [3]
    (tmp_path / "out/a.mp4/000001.png").write_bytes(b"cut")
    assert job(moved, [1, 2, 3, 6]) == [1]
    write_video(moved / "a.mp4", grey_ramp(5)[::-1])
    assert job(moved, [1, 2]) == [1, 2]
