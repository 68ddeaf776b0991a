"""From a file to its samples: decode some frames, detect in each, and view its subjects."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import torch

from boxless.core.errors import BoxlessError
from boxless.core.hub import pinned
from boxless.data.media.decoding import Frame, decode_frames, probe_video, sample_frames
from boxless.data.media.names import is_picture
from boxless.data.media.pictures import read_picture
from boxless.detection.detector import Picture, ProposalSettings
from boxless.detection.detectors.boxes import BoxesDetector
from boxless.detection.frame_proposals import FrameProposals
from boxless.detection.proposals import Proposer
from boxless.scene_graphs.prediction.sampling import frames_around_boxes
from boxless.scene_graphs.prediction.sources import printable
from boxless.scene_graphs.words.views import Viewing, subjects_to_view
from boxless.vocabulary import Vocabulary


class UnusableDetectorError(BoxlessError):
    """The detector cannot be loaded, which is the fault of no video."""


class Sample(NamedTuple):
    """A sample is what remains of a frame once its picture has been let go."""

    position: int  # among the sampled frames of its shot, from 0
    time: float
    proposals: FrameProposals
    shot: int = 0  # the number of cuts before it
    views: FrameProposals | None = None  # for a model of words


@dataclass
class Sampler:
    """A sampler loads its networks, at these `revisions`, when they are first needed."""

    proposals: ProposalSettings
    vocabulary: Vocabulary
    viewing: str | None  # the model that views the subjects, if any does
    device: torch.device
    revisions: Mapping[str, str]

    @cached_property
    def networks(self) -> tuple[Proposer, Any]:
        try:
            with pinned(self.revisions):
                viewer = self.viewing and Viewing(model=self.viewing).load().to(self.device)
                return Proposer(self.proposals, self.vocabulary, self.device), viewer
        except (BoxlessError, OSError) as error:
            raise UnusableDetectorError(str(error)) from error

    def __call__(self, file: Path, interval: float) -> Iterator[Sample]:
        frames = self._frames(file, interval)
        ahead: deque[Frame] = deque()  # those that the detector has read

        def pictures() -> Iterator[Picture]:
            for frame in frames:
                ahead.append(frame)
                yield Picture(printable(str(file)), frame.number, frame.rgb)

        seen: Counter[int] = Counter()  # samples, by shot
        propose, viewer = self.networks
        for proposals in propose(pictures()):
            (_, time, rgb, shot), views = ahead.popleft(), None
            if viewer:
                views = subjects_to_view(proposals)
                vectors = viewer.views(rgb, torch.from_numpy(views.boxes_xyxy))
                views = views._replace(features=vectors.half().numpy())
            yield Sample(seen[shot], time, proposals, shot, views)
            seen[shot] += 1

    def _frames(self, file: Path, interval: float) -> Iterable[Frame]:
        detector, listed = self.proposals.detector, None
        if isinstance(detector, BoxesDetector):
            listed = detector.listed.require_frames(printable(str(file)))
        if is_picture(file):
            return [Frame(1, 0.0, read_picture(file))]
        if listed is None:
            return sample_frames(file, interval)
        numbers = frames_around_boxes(listed, interval, probe_video(file))
        return decode_frames(file, numbers, at_cuts=True)
