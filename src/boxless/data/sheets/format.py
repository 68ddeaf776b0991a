"""What the formats of a user's own table share."""

import logging
from pathlib import Path

from boxless.core.errors import some_of
from boxless.data.format import DatasetFormat

logger = logging.getLogger(__name__)


class SheetFormat(DatasetFormat):
    """A folder of the user's own videos or pictures, with a table of labels."""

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
        """The best first, in any letter case: Windows programs write Labels.CSV."""
        found = sorted(root.glob("[Ll][Aa][Bb][Ee][Ll][Ss].*"), reverse=True)
        return [
            path for [name] in self.annotation_sets for path in found if path.name.lower() == name
        ]
