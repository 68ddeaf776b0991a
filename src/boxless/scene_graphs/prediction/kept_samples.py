"""The samples of --ask are kept, so that other questions about the same things need no picture."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from boxless.core.progress import tracked
from boxless.detection.frame_proposals import FrameProposals, candidate_pairs
from boxless.detection.shard import read_proposals, write_proposals
from boxless.scene_graphs.prediction.samples import Sample, Sampler
from boxless.scene_graphs.prediction.sources import printable
from boxless.storage.digests import digest_of
from boxless.storage.kept import Layout, Store, entries
from boxless.storage.named_rows import name_of
from boxless.storage.parquet import Table

_COUNTS = ("position", "shot", "frame", "width", "height")
MOMENTS = Table("moments", {"time": pa.float64(), **dict.fromkeys(_COUNTS, pa.int32())})
VIDEO = "video"  # in place of the file's path, since its content is the key


@dataclass
class KeptSampler:
    """This gives what its `sampler` would, whose detector finds each class whatever the others."""

    sampler: Sampler
    key: str  # of all but the file, the interval and the object classes
    caches: Sequence[Path]  # all are read, and the first is written
    digest: Callable[[Path], str]

    def __call__(self, file: Path, interval: float) -> Iterator[Sample]:
        name = digest_of(self.key, self.digest(file), float(interval))
        wanted = dict.fromkeys(self.sampler.vocabulary.classes, name)
        if not (entry := self._find(name, wanted)):
            samples = tracked(self.sampler(file, interval), printable(file.name), "frame")
            Store(self.caches[0] / name, "samples").add(wanted, samples, LAYOUT)
            entry = entries(self.caches[0] / name)[0].folder
        for sample in _read(entry):
            yield sample._replace(proposals=self._only_asked(sample.proposals))

    def _find(self, name: str, wanted: dict[str, str]) -> Path | None:
        kept = (entry for cache in self.caches for entry in entries(cache / name))
        fitting = (entry for entry in kept if wanted.keys() <= entry.keys.keys())
        return next((entry.folder for entry in fitting if entry.is_intact()), None)

    def _only_asked(self, frame: FrameProposals) -> FrameProposals:
        vocabulary = self.sampler.vocabulary
        rows = np.flatnonzero([name in vocabulary.classes for name in frame.classes])
        classes = [frame.classes[row] for row in rows]
        subjects, objects = candidate_pairs(classes, vocabulary)
        arrays = ("confidences", "boxes_xyxy", "features")
        kept = {field: getattr(frame, field)[rows] for field in arrays}
        return frame._replace(
            classes=classes, labels=classes, subjects=subjects, objects=objects, **kept
        )


def _write(samples: Iterable[Sample], entry: Path) -> None:
    moments, views = [], []  # which are small beside the proposals

    def proposals() -> Iterator[FrameProposals]:
        for position, time, found, shot, viewed in samples:
            moments.append((time, position, shot, found.frame, found.width, found.height))
            if viewed:
                views.append(viewed._replace(video=VIDEO))
            yield found._replace(video=VIDEO)

    write_proposals(proposals(), entry / "proposals")
    write_proposals(views, entry / "views")
    MOMENTS.write(pd.DataFrame(moments, columns=MOMENTS.columns), entry / "moments.parquet")


def _read(entry: Path) -> Iterator[Sample]:
    found, views = read_proposals(entry / "proposals"), read_proposals(entry / "views")
    moments = MOMENTS.read(entry / "moments.parquet").itertuples(index=False)
    for time, position, shot, frame, width, height in moments:
        name = name_of(VIDEO, frame)
        proposals = found[name]._replace(width=width, height=height)
        yield Sample(position, time, proposals, shot, views[name])


LAYOUT = Layout(_write, lambda entry: lambda _: _read(entry))
