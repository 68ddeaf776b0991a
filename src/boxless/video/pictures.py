"""Still pictures, upright and in RGB."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from boxless.atomic import atomic_path
from boxless.errors import BoxlessError

MAX_PIXELS = 80_000_000  # of a picture or a video's frame; 8K video has 33 million
READERS = {"cuda": 4}  # by type of device: a CPU has no idle cores to read ahead with
PICTURE_SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"})


def check_pixel_count(path: Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise BoxlessError(
            f"{path} has {width} × {height} pixels, and the limit is {MAX_PIXELS:,}. Scale it down."
        )


def read_picture(path: Path) -> NDArray[np.uint8]:
    """The picture as RGB [H, W, 3], turned as its EXIF data asks."""
    try:
        with Image.open(path) as stored:
            check_pixel_count(path, *stored.size)
            ImageOps.exif_transpose(stored, in_place=True)
            if stored.mode.startswith("I;16"):  # Pillow would clip these to white
                return (np.array(stored) >> 8).astype(np.uint8)[..., None].repeat(3, axis=2)
            return np.array(stored.convert("RGB"))
    except Image.DecompressionBombError as error:
        raise BoxlessError(
            f"{path} has more pixels than the limit of {MAX_PIXELS:,}. Scale it down."
        ) from error
    except (OSError, ValueError, SyntaxError) as error:  # Pillow's error for a broken PNG
        raise BoxlessError(f"The picture {path} is missing or corrupt: {error}.") from error


def read_pictures(paths: Iterable[str], device_type: str) -> Iterator[NDArray[np.uint8]]:
    """Each picture in turn. For a GPU, threads decode the next few while it works."""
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
    """Write RGB [H, W, 3] as a PNG, favouring speed over size."""
    with atomic_path(path) as partial:
        Image.fromarray(rgb).save(partial, "PNG", compress_level=1)
