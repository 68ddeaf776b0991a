"""This module reads PASCAL VOC, whose trainval is the training split."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from boxless.core.progress import tracked
from boxless.core.text import read_text, visible
from boxless.data.format import DatasetFormat
from boxless.data.formats.coco_records import flag
from boxless.data.media.names import path_inside
from boxless.data.reading import DIFFICULT, Label, Reading, parsing

LISTS = {"train": "trainval.txt", "test": "test.txt"}


class Voc(DatasetFormat, name="voc"):
    holds = "objects"
    annotation_sets = (
        ("ImageSets/Main/trainval.txt", "Annotations", "ImageSets/Main/test.txt"),
        ("ImageSets/Main/trainval.txt", "Annotations"),
    )
    media_folders = ("JPEGImages",)
    annotation_origin = media_origin = "PASCAL VOC's kit, whose VOC2007 or VOC2010 is the root"

    def read(self, root: Path) -> Reading:
        reading = Reading()
        for split, name in LISTS.items():
            listed = (
                listed_images(path) if (path := root / "ImageSets/Main" / name).exists() else []
            )
            for image in tracked(listed, "annotations", "image"):
                xml = path_inside(root / "Annotations", f"{image}.xml")
                objects = read_xml(reading, image, xml, first_pixel=1)
                reading.add_picture(image, split, f"JPEGImages/{image}.jpg", objects)
        return reading


def listed_images(path: Path) -> list[str]:
    with parsing(path, "a list of images"):
        lines = read_text(path).splitlines()
    return list(dict.fromkeys(filter(None, map(visible, lines))))


def read_xml(reading: Reading, image: str, xml: Path, *, first_pixel: int) -> list[Label]:
    """`reading` notes its size or absence. Boxes hold both edge pixels, from `first_pixel` on."""
    if not xml.is_file():
        reading.unannotated[image] = str(xml)
        return []
    with parsing(xml, "a VOC annotation", ElementTree.ParseError):
        tree = ElementTree.parse(xml)
        width, height = (float(tree.findtext(f"size/{side}") or 0) for side in ("width", "height"))
        reading.annotated_sizes[image] = width, height
        return list(_objects(tree.getroot(), first_pixel))


def _objects(annotation: ElementTree.Element, first_pixel: int) -> Iterator[Label]:
    for element in annotation.findall("object"):
        x1, y1, x2, y2 = (
            float(_text(element, f"bndbox/{edge}")) - first_pixel
            for edge in ("xmin", "ymin", "xmax", "ymax")
        )
        is_difficult = flag({DIFFICULT: element.findtext(DIFFICULT)}, DIFFICULT)
        marks = [DIFFICULT] if is_difficult else []
        name = visible(_text(element, "name")).lower()
        yield Label(None, name, marks, object_box=(x1, y1, x2 + 1, y2 + 1))


def _text(element: ElementTree.Element, path: str) -> str:
    if not (text := element.findtext(path, "").strip()):
        raise KeyError(f"an object's {path}")
    return text
