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

    def label_file(self, root: Path) -> Path:
        first, *others = [root / name for [name] in self.annotation_sets if (root / name).exists()]
        if others:
            logger.warning("%s is read, and not %s.", first, some_of(map(str, others)))
        return first
