"""This module draws still pictures: a target for localization, and a source with masks."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from boxless.data.demo.palette import FLOOR, SKY, WALLS
from boxless.data.demo.props import draw_prop
from boxless.data.demo.shapes import bounds, moved, paint
from boxless.storage.atomic import atomic_path

WIDTH, HEIGHT = 160, 112
# Each has classes that the other lacks, and the chair must be held out of the source.
TARGET_CLASSES = ("bag", "chair", "phone/camera", "sandwich")
SOURCE_THINGS = ("book", "box", "chair", "cup/glass/bottle")
SOURCE_STUFF = ("floor", "wall", "sky")

Pixels = NDArray[np.uint8]
Regions = list[tuple[str, NDArray[np.bool_]]]  # from back to front


def render_target(root: Path, counts: Mapping[str, int], seed: int) -> None:
    """The folder has VOC's layout. `counts` are of `train` and `test` pictures."""
    with atomic_path(root) as partial:
        for folder in ("JPEGImages", "Annotations", "ImageSets/Main"):
            (partial / folder).mkdir(parents=True)
        for split, listing in (("train", "trainval"), ("test", "test")):
            names = []
            for name, rgb, regions in _scenes(TARGET_CLASSES, split, counts[split], seed):
                Image.fromarray(rgb).save(partial / f"JPEGImages/{name}.jpg", quality=95)
                things = "".join(_voc_object(*each) for each in regions[len(SOURCE_STUFF) :])
                (partial / f"Annotations/{name}.xml").write_text(
                    f"<annotation>{things}</annotation>"
                )
                names.append(name)
            (partial / f"ImageSets/Main/{listing}.txt").write_text("\n".join(names))


def render_source(root: Path, counts: Mapping[str, int], seed: int) -> None:
    """The folder has COCO panoptic's layout. A segment's id is its class's."""
    ids = {name: number for number, name in enumerate((*SOURCE_THINGS, *SOURCE_STUFF), 1)}
    categories = [{"id": ids[n], "name": n, "isthing": int(n in SOURCE_THINGS)} for n in ids]
    segments_info = [{"id": number, "category_id": number} for number in ids.values()]
    with atomic_path(root) as partial:
        for split, folder in (("train", "train"), ("test", "val")):
            masks = partial / f"annotations/panoptic_{folder}"
            masks.mkdir(parents=True)
            (partial / folder).mkdir()
            images: list[dict[str, object]] = []
            records: list[dict[str, object]] = []
            for name, rgb, regions in _scenes(SOURCE_THINGS, split, counts[split], seed):
                segments = np.zeros_like(rgb)
                for class_name, region in regions:
                    segments[region, 0] = ids[class_name]
                Image.fromarray(rgb).save(partial / folder / f"{name}.jpg", quality=95)
                Image.fromarray(segments).save(masks / f"{name}.png")
                images.append({"id": len(images), "file_name": f"{name}.jpg"})
                record = {"image_id": len(records), "file_name": f"{name}.png"}
                records.append({**record, "segments_info": segments_info})
            content = {"images": images, "annotations": records, "categories": categories}
            masks.with_suffix(".json").write_text(json.dumps(content))


def _scenes(
    classes: Sequence[str], split: str, count: int, seed: int
) -> Iterator[tuple[str, Pixels, Regions]]:
    """Each shows a corner of the room, with two objects of different classes on its floor."""
    rows, columns = np.indices((HEIGHT, WIDTH))
    for number in range(count):
        rng = np.random.default_rng([seed, split == "test", number])
        floor, window = rows >= rng.integers(60, 80), abs(columns - rng.integers(WIDTH)) < 22
        window &= (rows > 6) & (rows < 44)
        rgb = np.full((HEIGHT, WIDTH, 3), WALLS[rng.integers(len(WALLS))], np.uint8)
        rgb[floor], rgb[window] = FLOOR, SKY
        regions = [("floor", floor), ("wall", ~floor), ("sky", window)]
        for half, name in enumerate(rng.choice(classes, 2, replace=False).tolist()):
            drawing = draw_prop(name, rng)
            left, _, right, _ = bounds(drawing)
            x = half * WIDTH / 2 + rng.uniform(4 - left, WIDTH / 2 - 4 - right)
            before = rgb.copy()
            paint(rgb, moved(drawing, (x, rng.uniform(90, HEIGHT - 4))))
            regions.append((name, (rgb != before).any(axis=2)))
        yield f"{split}{number:03d}", rgb, regions


def _voc_object(name: str, region: NDArray[np.bool_]) -> str:
    y, x = np.array(region.nonzero()) + 1
    edges = {"xmin": x.min(), "ymin": y.min(), "xmax": x.max(), "ymax": y.max()}
    box = "".join(f"<{edge}>{value}</{edge}>" for edge, value in edges.items())
    return f"<object><name>{name}</name><bndbox>{box}</bndbox></object>"
