"""PASCAL VOC: trainval is the training split."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from tqdm import tqdm

from boxless.core.errors import BoxlessError
from boxless.core.text import read_text, visible
from boxless.data.entries import Entry, Instance, Listing
from boxless.data.media.names import path_inside
from boxless.data.reading import parsing

LISTS = {"train": "trainval.txt", "test": "test.txt"}


def read(root: Path) -> Listing:
    listed = [
        (image, split)
        for split, name in LISTS.items()
        if (path := root / "ImageSets/Main" / name).is_file()
        for image in listed_images(path)
    ]
    entries = [
        xml_entry(
            image,
            split,
            path_inside(root / "JPEGImages", f"{image}.jpg"),
            root / "Annotations" / f"{image}.xml",
            first_pixel=1,
        )
        for image, split in tqdm(listed, "annotations", unit="image", disable=None)
    ]
    names = {instance.class_name for entry in entries for instance in entry.instances}
    return Listing(entries, sorted(names))


def listed_images(path: Path) -> list[str]:
    with parsing(path, "a list of images"):
        lines = read_text(path).splitlines()
    return list(dict.fromkeys(filter(None, map(visible, lines))))


def xml_entry(image: str, split: str, picture: Path, xml: Path, *, first_pixel: int) -> Entry:
    """The XML's boxes hold both edge pixels, and count them from `first_pixel`."""
    if not xml.is_file():
        return Entry(image, split, picture, missing=str(xml))
    try:
        tree = ElementTree.parse(xml)
    except ElementTree.ParseError as error:
        raise BoxlessError(f"{xml} cannot be read as XML: {error}.") from error
    with parsing(xml, "a VOC annotation"):
        width, height = (int(float(tree.findtext(f"size/{s}") or 0)) for s in ("width", "height"))
        instances = list(_instances(tree.getroot(), first_pixel))
    return Entry(image, split, picture, instances, annotated_size=(width, height))


def _instances(annotation: ElementTree.Element, first_pixel: int) -> Iterator[Instance]:
    for element in annotation.findall("object"):
        x1, y1, x2, y2 = (
            float(_text(element, f"bndbox/{edge}")) - first_pixel
            for edge in ("xmin", "ymin", "xmax", "ymax")
        )
        difficult = element.findtext("difficult", "").strip() == "1"
        yield Instance(visible(_text(element, "name")).lower(), (x1, y1, x2 + 1, y2 + 1), difficult)


def _text(element: ElementTree.Element, path: str) -> str:
    if not (text := element.findtext(path, "").strip()):
        raise KeyError(f"an object's {path}")
    return text
