"""These formats read a user's own table. See docs/label-files.md and docs/localization-data.md.

Their readers import pandas, which planning a run must not wait for, so each is imported late.
"""

import logging
from pathlib import Path

from boxless.core.errors import some_of
from boxless.data.format import DatasetFormat
from boxless.data.reading import Reading

logger = logging.getLogger(__name__)


class SheetFormat(DatasetFormat):
    """This is a folder of the user's own videos or pictures, with a table of labels."""

    annotation_sets = tuple([f"labels.{suffix}"] for suffix in ("csv", "xlsx", "tsv", "txt"))
    media_origin = "you: the files that labels.csv names"

    def annotation_files(self, root: Path) -> list[list[Path]]:
        return [self._label_files(root)[:1] or [root / "labels.csv"]]

    def label_file(self, root: Path) -> Path:
        first, *others = self._label_files(root)
        if others:
            logger.warning("%s is read, and not %s.", first, some_of(map(str, others)))
        return first

    def _label_files(self, root: Path) -> list[Path]:
        """The best comes first. Any letter case counts, since Windows programs write Labels.CSV."""
        found = sorted(root.glob("[Ll][Aa][Bb][Ee][Ll][Ss].*"), reverse=True)
        return [
            path for [name] in self.annotation_sets for path in found if path.name.lower() == name
        ]


class LabelTable(SheetFormat, name="table"):
    annotation_origin = "you: a table with the columns video, subject, predicate and object"
    may_have_spans = True

    def read(self, root: Path) -> Reading:
        return self.read_corrected(root, [])

    def read_corrected(self, root: Path, corrections: list[Path]) -> Reading:
        from boxless.data.sheets.triplet_table import read_triplet_table

        return read_triplet_table(self.label_file(root), root, corrections)

    def corrected_frames(self, root: Path, corrections: list[Path]) -> dict[str, list[int]]:
        from boxless.data.sheets.triplet_table import corrected_frames

        [[labels]] = self.annotation_files(root)
        return corrected_frames(labels, root, corrections)


class ImageTable(SheetFormat, name="image_table"):
    holds = "objects"
    annotation_origin = "you: a table with the columns image and class"

    def read(self, root: Path) -> Reading:
        from boxless.data.sheets.class_table import read_class_table

        return read_class_table(self.label_file(root), root)
