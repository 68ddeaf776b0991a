"""This module reads still pictures, upright and in RGB."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from boxless.core.errors import BoxlessError
from boxless.storage.atomic import atomic_path

MAX_PIXELS = 80_000_000  # of a picture or a video's frame; 8K video has 33 million
READERS = {"cuda": 4}  # by type of device: a CPU has no idle cores to read ahead with
# By EXIF orientation. Pillow's exif_transpose also rewrites the EXIF data, and fails on odd ones.
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def check_pixel_count(path: Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise BoxlessError(
            f"{path} has {width} × {height} pixels, and the limit is {MAX_PIXELS:,}. Scale it down."
        )


def read_picture(path: Path) -> NDArray[np.uint8]:
    """The result is the picture as RGB [H, W, 3], turned as its EXIF data asks."""
    with opened_picture(path) as stored:
        stored.load()  # which turns a TIFF, and clears its orientation
        turn = TURNS.get(stored.getexif().get(ExifTags.Base.Orientation, 1))
        upright = stored if turn is None else stored.transpose(turn)
        if upright.mode.startswith("I;16"):  # Pillow would clip these to white
            return (np.array(upright) >> 8).astype(np.uint8)[..., None].repeat(3, axis=2)
        return np.array(upright.convert("RGB"))


def picture_shape(path: Path) -> tuple[int, int, int]:
    """The header gives the upright width and height, and the EXIF orientation."""
    with opened_picture(path) as stored:
        orientation = stored.getexif().get(ExifTags.Base.Orientation, 1)
        sideways = orientation in (5, 6, 7, 8) and stored.format != "TIFF"  # Pillow turns its size
        width, height = stored.size[::-1] if sideways else stored.size
        return width, height, orientation if orientation in TURNS else 1


@contextmanager
def opened_picture(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path) as stored:
            check_pixel_count(path, *stored.size)
            yield stored
    except Image.DecompressionBombError as error:
        raise BoxlessError(
            f"{path} has more pixels than the limit of {MAX_PIXELS:,}. Scale it down."
        ) from error
    except (OSError, ValueError, SyntaxError) as error:  # Pillow's error for a broken PNG
        raise BoxlessError(f"The picture {path} is missing or corrupt: {error}.") from error


def read_pictures(paths: Iterable[str], device_type: str) -> Iterator[NDArray[np.uint8]]:
    """The pictures come in order. For a GPU, threads decode the next few while it works."""
    if not (readers := READERS.get(device_type)):
        yield from map(read_picture, map(Path, paths))
        return
    with ThreadPoolExecutor(readers) as pool:
        ahead: deque[Future[NDArray[np.uint8]]] = deque()
        for path in paths:
            ahead.append(pool.submit(read_picture, Path(path)))
            if len(ahead) > 2 * readers:
                yield ahead.popleft().result()
        yield from (future.result() for future in ahead)


def write_picture(rgb: NDArray[np.uint8], path: Path) -> None:
    """Write RGB [H, W, 3] as a PNG, favouring speed over size.

    A file that holds it already is left alone, so that what was made from it stays valid.
    """
    with suppress(BoxlessError):
        if path.is_file() and np.array_equal(read_picture(path), rgb):
            return
    with atomic_path(path) as partial:
        Image.fromarray(rgb).save(partial, "PNG", compress_level=1)
