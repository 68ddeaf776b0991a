"""This format reads Charades as it is downloaded: actions with spans, and no boxes."""

from pathlib import Path

from boxless.data.format import DatasetFormat
from boxless.data.reading import SPLITS, Reading

RELEASE = "https://prior.allenai.org/projects/charades"


class Charades(DatasetFormat, name="charades"):
    annotation_sets = tuple(
        [f"{folder}Charades_v1_{split}.csv" for split in SPLITS] for folder in ("Charades/", "")
    )
    annotation_origin = f"Charades' annotations, at {RELEASE}"
    may_have_spans = True
    media_folders = ("Charades_v1_480", "Charades_v1")
    media_origin = f"the videos of Charades, at {RELEASE}"

    def read(self, root: Path) -> Reading:
        from boxless.data.formats.charades_spans import read_charades  # which imports pandas

        [train], [test] = self.annotation_files(root)
        return read_charades({"train": train, "test": test}, self.found_media(root)[0])
