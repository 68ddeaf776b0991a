"""These formats read a user's own table. See docs/label-files.md and docs/localization-data.md.

Their readers import pandas, which planning a run must not wait for, so each is imported late.
"""

import logging
from pathlib import Path

from boxless.core.errors import some_of
from boxless.data.coding.files import label_files, tables_named
from boxless.data.format import DatasetFormat
from boxless.data.reading import Reading

logger = logging.getLogger(__name__)


class LabelTable(DatasetFormat, name="table"):
    media_origin = "you: the files that labels.csv names"
    annotation_origin = (
        "you: a table with the columns video, subject, predicate and object, or else a folder "
        "labels with the files of BORIS or ELAN"
    )
    may_have_spans = True

    def annotation_files(self, root: Path) -> list[list[Path]]:
        files = label_files(root)
        return [files.read if files.labels else [root / "labels.csv"]]

    def read(self, root: Path) -> Reading:
        return self.read_corrected(root, [])

    def read_corrected(self, root: Path, corrections: list[Path]) -> Reading:
        from boxless.data.sheets.triplet_table import read_triplet_table

        files = label_files(root)
        _warn_of_unread(files.labels, files.others)
        return read_triplet_table(files, corrections)

    def corrected_frames(self, root: Path, corrections: list[Path]) -> dict[str, list[int]]:
        from boxless.data.sheets.triplet_table import corrected_frames

        return corrected_frames(label_files(root), corrections)


class ImageTable(DatasetFormat, name="image_table"):
    holds, media_origin = "objects", LabelTable.media_origin
    annotation_origin = "you: a table with the columns image and class"

    def annotation_files(self, root: Path) -> list[list[Path]]:
        return [tables_named(root, "labels")[:1] or [root / "labels.csv"]]

    def read(self, root: Path) -> Reading:
        from boxless.data.sheets.class_table import read_class_table

        first, *others = tables_named(root, "labels")
        _warn_of_unread([first], others)
        return read_class_table(first, root)


def _warn_of_unread(read: list[Path], others: list[Path]) -> None:
    if others:
        names = some_of(map(str, read), 1), some_of(map(str, others))
        logger.warning("%s %s read, and not %s.", names[0], "are" if read[1:] else "is", names[1])
