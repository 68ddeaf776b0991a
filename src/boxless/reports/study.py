"""A study is all the inputs of one `boxless predict`: the results of each, then their totals."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from boxless.core.errors import BoxlessError
from boxless.data.media.names import is_picture
from boxless.reports.page.index import write_index
from boxless.reports.page.video import write_video_page
from boxless.reports.page.writing import without_folders
from boxless.scene_graphs.prediction.finished import Finished
from boxless.scene_graphs.prediction.predictor import Predictor
from boxless.scene_graphs.prediction.results import Options, Outcome, write_results
from boxless.scene_graphs.prediction.sources import Source, StudyFiles, printable
from boxless.scene_graphs.prediction.totals import Clip, all_events, counted_triplets, totals
from boxless.storage.atomic import cleaning_partials
from boxless.storage.csv_files import write_csv
from boxless.storage.digests import digest_of


@dataclass
class Study:
    predictor: Predictor
    out: Path
    options: Options
    clips: list[Clip] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        self._finished = Finished(self.out, self.predictor.vocabulary)
        self.predictor.digest = self._finished.digest

    def files_of(self, source: Source) -> list[Path]:
        return [path for path in source.results if self.options.overlay or path != source.overlay]

    def add(self, source: Source) -> Outcome:
        """Write the results of one input, unless they are there. A video that fails is noted."""
        try:
            outcome = self._results(source)
        except BoxlessError as error:
            self._note(Clip(source, fault=_shareable(str(error), source)))
            raise
        self._note(Clip(source, outcome.duration, outcome.events, outcome.is_draft))
        return outcome

    def write(self) -> StudyFiles | None:
        """Write all the videos together. Pictures have no events, nor has a detector alone."""
        if not self.clips or not self.predictor.vocabulary.predicates:
            return None
        triplets = counted_triplets(self.clips, self.predictor.vocabulary)
        files = StudyFiles.within(self.out)
        try:
            with cleaning_partials(files):
                write_csv(all_events(self.clips), files.events)
                write_csv(totals(self.clips, triplets), files.totals)
                write_index(self.clips, triplets, files)
        finally:
            files.record()
        return files

    def close(self) -> None:
        """Remember the files that were read, so that the next run need not read them."""
        self._finished.digests.save(merging=True)

    def _note(self, clip: Clip) -> None:
        if not is_picture(clip.source.file):
            self.clips.append(clip)

    def _results(self, source: Source) -> Outcome:
        interval, threshold, top, overlay, plugins = self.options
        played, files = source.overlay if overlay else source.file, self.files_of(source)
        key = digest_of(
            self.predictor.key(source.file, interval),
            [threshold, top, plugins, source.name, source.file.name],
            os.path.relpath(played.resolve(), source.stem.parent.resolve()),  # the page's link
        )
        if outcome := self._finished.find(key, files):
            return outcome
        try:
            outcome = write_results(self.predictor, source, self.options)
            if source.page in files:
                write_video_page(source, outcome, played, self.out)
            self._finished.keep(key, files, outcome)
        except OSError as error:
            fault = f"The results of {source.file} could not be written: {error}"
            raise BoxlessError(fault) from error
        return outcome


def _shareable(fault: str, source: Source) -> str:
    """The totals are sent to other people, so they name no folder of this machine."""
    return without_folders(printable(fault.replace(str(source.file), source.name)))
