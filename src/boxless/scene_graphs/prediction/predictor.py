"""A trained model with its detector, or the detector of a localization method alone."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

from boxless.core.devices import best_device
from boxless.core.errors import BoxlessError
from boxless.core.hub import pinned
from boxless.core.requirements import RequiredFile, required_revisions
from boxless.data.media.decoding import Frame, decode_frames, probe_video, sample_frames
from boxless.data.media.names import is_picture
from boxless.data.media.pictures import read_picture
from boxless.detection.detector import Detector, Picture, ProposalSettings
from boxless.detection.detectors.boxes import BoxesDetector
from boxless.detection.proposals import Proposer
from boxless.scene_graphs.models.network import RelationNetwork
from boxless.scene_graphs.models.storage import (
    FORMAT_VERSION,
    load_model,
    requirements_with_features,
)
from boxless.scene_graphs.prediction import DEFAULT_INTERVAL, DEFAULT_THRESHOLD, MAX_INTERVAL
from boxless.scene_graphs.prediction.chunks import Sample, scene_graphs
from boxless.scene_graphs.prediction.events import Event, EventFinder
from boxless.scene_graphs.prediction.graphs import SceneGraph
from boxless.scene_graphs.prediction.sampling import frames_around_boxes
from boxless.scene_graphs.prediction.sources import printable, require_file
from boxless.storage.digests import digest_of, file_digest, files_in
from boxless.storage.networks import SETTINGS, read_network_settings, read_revisions
from boxless.vocabulary import Vocabulary


class UnusableDetectorError(BoxlessError):
    """The detector cannot be loaded, which is the fault of no video."""


class Predictor:
    """This predicts with the model in a folder such as results/ag/sttran_full/model.

    From a folder such as results/voc07/patches/detector, graphs have entities and no triplets.
    `boxes` is a file of another tool's detections, to use in place of the model's detector.
    With `lazy`, the detector is loaded only once a frame needs it.
    """

    def __init__(
        self,
        model: str | Path,
        device: str | torch.device | None = None,
        *,
        boxes: str | Path | None = None,
        lazy: bool = False,
    ) -> None:
        folder = Path(model).expanduser()
        self._model, proposals, self.vocabulary = _open(folder)
        self._given = None
        if boxes:
            self._given = BoxesDetector.in_place_of(proposals.detector, Path(boxes).expanduser())
            proposals = ProposalSettings(detector=self._given, synonyms=proposals.synonyms)
        elif not proposals.detector.sees_new_videos:
            remedy = "train with a detector that boxless runs, such as vinvl or detr"
            raise BoxlessError(
                f"The model in {folder} was trained on {proposals.detector.name} detections, "
                "and boxless cannot make those for a new video. To predict, "
                f"{'give them with --boxes FILE' if proposals.detector.features else remedy}."
            )
        self._device = torch.device(device) if device else best_device()
        setting = f"(in {folder}/settings.json) detector"
        self._folder, self._proposals = folder, proposals
        with pinned(read_revisions(folder, FORMAT_VERSION)):
            for requirement in requirements_with_features(proposals.detector, setting):
                requirement.check()
        self._proposer = None if lazy else self._load_detector()

    def predict(self, path: str | Path, interval: float = DEFAULT_INTERVAL) -> Iterator[SceneGraph]:
        """Yield the scene graph of a picture, or one for every `interval` seconds of a video."""
        file = Path(path).expanduser()
        require_file(file)
        if not 0 <= interval <= MAX_INTERVAL:
            raise BoxlessError(f"The interval is {interval}. Give 0 to {MAX_INTERVAL} seconds.")
        return scene_graphs(self._samples(file, interval), self._model, self._device)

    def events(
        self,
        path: str | Path,
        interval: float = DEFAULT_INTERVAL,
        threshold: float = DEFAULT_THRESHOLD,
    ) -> list[Event]:
        """List who did what in a video, and when, the earliest first. A picture has no events."""
        file, finder = Path(path).expanduser(), EventFinder(threshold)
        for graph in self.predict(file, interval):
            finder.add(graph)
        return [] if is_picture(file) else finder.finish(probe_video(file).duration)

    def key(self, file: Path, interval: float, digest: Callable[[Path], str] = file_digest) -> str:
        """Digest all that the graphs of `file` depend on, except the code of plug-ins."""
        name = printable(str(file)) if self._given else None  # by which its boxes are found
        return digest_of(self._digest, digest(file), name, float(interval))

    @property
    def settings(self) -> dict[str, Any]:
        """These are the settings of the detector and of the relation model, with their versions."""
        blueprint = self._model.blueprint.model_dump(mode="json") if self._model else None
        return {"proposals": self._proposals.model_dump(mode="json"), "blueprint": blueprint}

    @cached_property
    def _digest(self) -> str:
        detector = self._proposals.detector
        with pinned(read_revisions(self._folder, FORMAT_VERSION)):
            needed = [*requirements_with_features(detector, ""), *detector.all_requirements()]
            revisions = required_revisions(needed)
        # A model's name may be a folder. If it is not, it has a revision instead.
        paths = (
            each.path if isinstance(each, RequiredFile) else Path(each.name) for each in needed
        )
        files = (file for path in dict.fromkeys([self._folder, *paths]) for file in files_in(path))
        return digest_of(version("boxless"), self.settings, revisions, *map(file_digest, files))

    def _load_detector(self) -> Proposer:
        try:
            with pinned(read_revisions(self._folder, FORMAT_VERSION)):
                return Proposer(self._proposals, self.vocabulary, self._device)
        except (BoxlessError, OSError) as error:
            raise UnusableDetectorError(str(error)) from error

    def _frames(self, file: Path, interval: float) -> Iterable[Frame]:
        listed = self._given.listed.require_frames(printable(str(file))) if self._given else None
        if is_picture(file):
            return [Frame(1, 0.0, read_picture(file))]
        if listed is None:
            return sample_frames(file, interval)
        numbers = frames_around_boxes(listed, interval, probe_video(file))
        return decode_frames(file, numbers, at_cuts=True)

    def _samples(self, file: Path, interval: float) -> Iterator[Sample]:
        frames = self._frames(file, interval)
        ahead: deque[tuple[float, int]] = deque()  # the times and shots that the detector has read

        def pictures() -> Iterator[Picture]:
            for number, time, rgb, shot in frames:
                ahead.append((time, shot))
                yield Picture(printable(str(file)), number, rgb)

        seen: Counter[int] = Counter()  # samples, by shot
        self._proposer = self._proposer or self._load_detector()
        for proposals in self._proposer(pictures()):
            if self._model and proposals.features.shape[1] != self._model.blueprint.feature_width:
                raise BoxlessError(
                    f"The detector gives features of width {proposals.features.shape[1]}, and the "
                    f"model was trained on {self._model.blueprint.feature_width}. Restore the "
                    "detector that its settings.json names."
                )
            time, shot = ahead.popleft()
            yield Sample(seen[shot], time, proposals, shot)
            seen[shot] += 1


def _open(folder: Path) -> tuple[RelationNetwork | None, ProposalSettings, Vocabulary]:
    if not (folder / SETTINGS).is_file():
        inner = [own for name in ("model", "detector") if (own := folder / name).is_dir()]
        hint = f"Did you mean {inner[0]}?" if inner else "Has it been trained?"
        raise BoxlessError(
            f"{folder} is not a model's folder, as in results/NAME/sttran_full/model or "
            f"results/NAME/patches/detector. {hint}"
        )
    if classes := read_network_settings(folder, FORMAT_VERSION).get("classes"):
        detector = Detector.of({"backend": "located", "folder": folder.absolute(), "union_grid": 0})
        return (
            None,
            ProposalSettings(detector=detector, synonyms={}),
            Vocabulary.of_objects(classes),
        )
    model, proposals = load_model(folder)
    return model, proposals, model.vocabulary
