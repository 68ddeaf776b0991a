"""What the formats of a user's own table share."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from boxless.core.errors import BoxlessError, some_of
from boxless.data.format import DatasetFormat
from boxless.data.sheets.columns import known_cells
from boxless.data.sheets.reading import Sheet, blaming_row
from boxless.data.vocabulary import Vocabulary

logger = logging.getLogger(__name__)

MOST_FAULTS = 50  # each missing file costs a search for a similar name


class RowFaults(BoxlessError):  # noqa: N818
    """Gathers a sheet's faulty rows, so that they can all be mended at once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.vocabulary: Vocabulary | None = None  # of the sound rows
        self.faults: dict[int, str] = {}

    def __str__(self) -> str:
        rest = ["Later rows were not checked."] * (len(self.faults) == MOST_FAULTS)
        return "\n".join([*map(self.faults.__getitem__, sorted(self.faults)), *rest])

    @contextmanager
    def noting(self, number: int) -> Iterator[None]:
        try:
            with blaming_row(self.path, number):
                yield
        except BoxlessError as error:
            self.faults[number] = str(error)
            if len(self.faults) == MOST_FAULTS:
                raise self from None


class SheetFormat(DatasetFormat):
    """A folder of the user's own videos or pictures, with a table of labels."""

    annotation_sets = tuple([f"labels.{suffix}"] for suffix in ("csv", "xlsx", "tsv", "txt"))
    media_origin = "you: the files that labels.csv names"

    def label_file(self, root: Path) -> Path:
        first, *others = [root / name for [name] in self.annotation_sets if (root / name).exists()]
        if others:
            logger.warning("%s is read, and not %s.", first, some_of(map(str, others)))
        return first

    def rows(
        self, sheet: Sheet, columns: Sequence[str], faults: RowFaults
    ) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row's number, and its cells by column."""
        if not sheet.records:
            raise BoxlessError(f"{faults.path} has a header, but no labels under it.")
        for number, record in sheet.records.items():
            cells = {}
            with faults.noting(number):
                cells = known_cells(record, sheet.header, columns)
            if cells:
                yield number, cells
