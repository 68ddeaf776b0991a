import numpy as np
import pytest
from PIL import ExifTags, Image

from boxless.core.errors import BoxlessError
from boxless.data.media import pictures
from boxless.data.media.pictures import read_picture, write_picture

NOISE = np.random.default_rng(0).integers(0, 256, (20, 30, 3), dtype=np.uint8)


def test_a_written_picture_comes_back_exactly(tmp_path):
    write_picture(NOISE, tmp_path / "new/a.png")
    np.testing.assert_array_equal(read_picture(tmp_path / "new/a.png"), NOISE, strict=True)


@pytest.mark.parametrize(
    ("mode", "value"), [("L", 100), ("RGBA", (100, 100, 100, 255)), ("I;16", 100 * 257)]
)
def test_every_mode_becomes_rgb(tmp_path, mode, value):
    Image.new(mode, (3, 2), value).save(tmp_path / "a.png")
    expected = np.full((2, 3, 3), 100, np.uint8)
    np.testing.assert_array_equal(read_picture(tmp_path / "a.png"), expected, strict=True)


def test_exif_rotation_is_followed(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6  # turn clockwise
    Image.fromarray(NOISE).save(tmp_path / "a.png", exif=exif)
    np.testing.assert_array_equal(read_picture(tmp_path / "a.png"), np.rot90(NOISE, -1))


@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
@pytest.mark.parametrize("kept", [0, 0.8])
def test_a_truncated_picture_is_named(tmp_path, name, kept):
    path = tmp_path / name
    Image.fromarray(NOISE).save(path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(BoxlessError, match=f"{name} is missing or corrupt"):
        read_picture(path)


def test_too_many_pixels_are_refused(tmp_path, monkeypatch):
    write_picture(NOISE, tmp_path / "a.png")
    monkeypatch.setattr(pictures, "MAX_PIXELS", 599)
    with pytest.raises(BoxlessError, match="30 × 20 pixels, and the limit is 599"):
        read_picture(tmp_path / "a.png")
