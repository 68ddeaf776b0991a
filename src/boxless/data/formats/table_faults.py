"""Every faulty row of a labels.csv. The reader itself stops at the first."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from boxless.core.errors import BoxlessError
from boxless.data.formats.table import (
    add_video,
    frame_of,
    probe_or_none,
    vocabulary_of,
    with_one_spelling,
)
from boxless.data.media.names import is_picture
from boxless.data.reading import Collector
from boxless.data.sheets.cells import COLUMNS, LabelRow, parse_row
from boxless.data.sheets.columns import known_cells
from boxless.data.sheets.media_names import MediaFinder
from boxless.data.sheets.reading import blaming_row, label_file, read_sheet
from boxless.data.sheets.triplets import check_header
from boxless.data.vocabulary import Vocabulary


def row_faults(root: Path) -> tuple[list[str], Vocabulary | None]:
    """The faults, and the vocabulary of the rows that could be read."""
    path = label_file(root)
    sheet = read_sheet(path)
    faults: list[tuple[int, str]] = []

    @contextmanager
    def noting(number: int) -> Iterator[None]:
        try:
            yield
        except BoxlessError as error:
            faults.append((number, str(error)))

    with noting(sheet.header_row):
        check_header(path, sheet)
    rows: list[LabelRow] = []
    for number, record in sheet.records.items():
        with noting(number), blaming_row(path, number):
            if cells := known_cells(record, sheet.header, COLUMNS):
                rows.append(parse_row(number, cells, decimal_comma=sheet.decimal_comma))

    find, probe = cache(MediaFinder(root).find), cache(probe_or_none)
    sound: dict[str, list[LabelRow]] = defaultdict(list)
    for row in rows:
        with noting(row.number), blaming_row(path, row.number):
            video = find(row.video)
            if not is_picture(Path(video)) and (info := probe(root / video)):
                frame_of(row, info)
            sound[video].append(row)
    for video, its_rows in sound.items():
        with noting(its_rows[-1].number):
            add_video(Collector(), path, video, its_rows)
    vocabulary = vocabulary_of(with_one_spelling(rows)) if rows else None
    return [fault for _, fault in sorted(faults)], vocabulary
