"""A user's own videos or pictures, with a labels.csv. docs/label-files.md is the reference."""

from pathlib import Path

from boxless.data.reading import Reading
from boxless.data.sheets.format import SheetFormat


class LabelTable(SheetFormat, name="table"):
    annotation_origin = "you: a table with the columns video, subject, predicate and object"

    def read(self, root: Path) -> Reading:
        return self.read_corrected(root, [])

    def read_corrected(self, root: Path, corrections: list[Path]) -> Reading:
        # It imports pandas, which planning a run must not wait for.
        from boxless.data.sheets.triplet_table import read_triplet_table

        return read_triplet_table(self.label_file(root), root, corrections)

    def corrected_frames(self, root: Path, corrections: list[Path]) -> dict[str, list[int]]:
        from boxless.data.sheets.triplet_table import corrected_frames

        [[labels]] = self.annotation_files(root)
        return corrected_frames(labels, root, corrections)
