"""This module says what a dataset format provides, and which settings decide what is read."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Annotated, ClassVar, Literal

from pydantic import BeforeValidator, Field, PositiveInt, SerializeAsAny

from boxless.core.components import Component
from boxless.core.errors import BoxlessError
from boxless.core.requirements import RequiredFile
from boxless.core.settings import Section, UserPath
from boxless.data.reading import Reading

Holdings = Literal["triplets", "objects", "masks"]


class DatasetFormat(Component):
    """Paths start at the dataset's root."""

    heading: ClassVar[str] = "formats"
    # Triplets serve both tasks. Objects make a target of localization, and masks a source.
    holds: ClassVar[Holdings] = "triplets"
    may_have_spans: ClassVar[bool] = False  # then the summary and the report score timing
    annotation_sets: ClassVar[Sequence[Sequence[str]]]  # alternatives, best first; `*` is allowed
    annotation_origin: ClassVar[str] = "you"  # completes "It comes from ..."
    media_folders: ClassVar[Sequence[str]] = (".",)  # at least one must exist
    media_origin: ClassVar[str] = "you"
    metric: ClassVar[Literal["voc", "coco"]] = "voc"  # of a detector's average precision
    has_cuts: ClassVar[bool] = True  # false if every video is known to be one take
    rendered_to: ClassVar[str | None] = None  # under results/DATASET, if the workflow draws it
    stills: ClassVar[str | None] = None  # the format of other pictures for localization

    def read(self, root: Path) -> Reading:
        raise NotImplementedError

    def read_corrected(self, root: Path, corrections: list[Path]) -> Reading:
        """A format that chooses its labelled frames keeps the corrected ones among them."""
        return self.read(root)

    def corrected_frames(self, root: Path, corrections: list[Path]) -> dict[str, list[int]]:
        """The result has the labelled frames of each video that `read_corrected` changes."""
        return {}

    def annotation_files(self, root: Path) -> list[list[Path]]:
        """It gives each pattern's files, in the first set that is complete, or else the fullest.

        A pattern that matches nothing stands for itself, so that it can be reported as missing.
        """
        matches = [
            {pattern: sorted(root.glob(pattern)) for pattern in patterns}
            for patterns in self.annotation_sets
        ]
        best = min(matches, key=lambda found: sum(not files for files in found.values()))
        return [files or [root / pattern] for pattern, files in best.items()]

    def required_files(self, root: Path, setting: str) -> list[RequiredFile]:
        """It lists the annotation files to be read. `setting` names the root: datasets.ag.root."""
        paths = chain.from_iterable(self.annotation_files(root))
        return [RequiredFile(path, self.annotation_origin, setting) for path in paths]

    def found_media(self, root: Path, setting: str = "root") -> list[Path]:
        """It lists the folders of videos or pictures that exist. There must be one."""
        wanted = [root / name for name in self.media_folders]
        if found := [folder for folder in wanted if folder.is_dir()]:
            return found
        raise BoxlessError(
            f"The videos or pictures are missing: there is no {' or '.join(map(str, wanted))}. "
            f"They come from {self.media_origin}. The setting {setting} points to their dataset."
        )


AnyFormat = Annotated[SerializeAsAny[DatasetFormat], BeforeValidator(DatasetFormat.of)]


class AnnotationSettings(Section):
    format: AnyFormat
    root: UserPath
    limit: PositiveInt | None = None
    holdout: Annotated[float, Field(ge=0, lt=1)] = 0
    subjects: PositiveInt | None = None
    classes: list[str] | None = None
    partly_labelled: bool = False
    skip_unreadable: bool = False
    # It is not dumped, since naming corrections must not rerun the annotations.
    correction_files: list[Path] = Field(default=[], exclude=True)
