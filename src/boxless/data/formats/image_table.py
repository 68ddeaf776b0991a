"""A user's own pictures, with a labels.csv of image and class. See docs/localization-data.md."""

from pathlib import Path

from boxless.data.reading import Reading
from boxless.data.sheets.format import SheetFormat


class ImageTable(SheetFormat, name="image_table"):
    holds = "objects"
    annotation_origin = "you: a table with the columns image and class"

    def read(self, root: Path) -> Reading:
        # It imports pandas, which planning a run must not wait for.
        from boxless.data.sheets.class_table import read_class_table

        return read_class_table(self.label_file(root), root)
