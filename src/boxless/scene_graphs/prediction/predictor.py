"""A trained model with its detector, some questions in words, or a detector alone."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

from boxless.core.devices import best_device
from boxless.core.errors import BoxlessError
from boxless.core.hub import pinned
from boxless.core.paths import as_path
from boxless.core.requirements import RequiredFile, Requirement, required_revisions
from boxless.core.settings import as_list
from boxless.data.media.decoding import probe_video
from boxless.data.media.names import is_picture
from boxless.detection.detector import Detector, ProposalSettings
from boxless.detection.detectors.boxes import BoxesDetector
from boxless.scene_graphs.models.storage import FORMAT_VERSION, StoredModel, load_model
from boxless.scene_graphs.prediction import DEFAULT_INTERVAL, MAX_INTERVAL
from boxless.scene_graphs.prediction.asking import Asking, joined_graph, searched_for
from boxless.scene_graphs.prediction.chunks import scene_graphs
from boxless.scene_graphs.prediction.drafts import DraftFinder, finder_of
from boxless.scene_graphs.prediction.drawing import FileOrigin
from boxless.scene_graphs.prediction.events import Event, EventFinder
from boxless.scene_graphs.prediction.graphs import SceneGraph
from boxless.scene_graphs.prediction.kept_samples import KeptSampler
from boxless.scene_graphs.prediction.samples import Sampler
from boxless.scene_graphs.prediction.sources import printable, require_file
from boxless.scene_graphs.words.model import VOCABULARY
from boxless.storage.digests import digest_of, file_digest, files_in
from boxless.storage.networks import SETTINGS, read_network_settings, read_revisions
from boxless.vocabulary import Vocabulary


class Predictor:
    """This predicts with the model in a folder such as results/ag/sttran_full/model.

    From a folder such as results/voc07/patches/detector, graphs have entities and no triplets.
    `boxes` is a file of another tool's detections, to use in place of the model's detector.
    With `lazy`, the detector is loaded only once a frame needs it.

    In place of a model, `ask` takes questions such as "person holding cup". What is seen in each
    file is then kept in the folder `cache`, if one is given, for later questions.
    """

    def __init__(
        self,
        model: str | Path | None = None,
        device: str | torch.device | None = None,
        *,
        ask: str | Iterable[str] | Asking | None = None,
        cache: str | Path | Sequence[Path] = (),
        boxes: str | Path | None = None,
        lazy: bool = False,
    ) -> None:
        self._device = torch.device(device) if device else best_device()
        self.digest: Callable[[Path], str] = file_digest  # of an input; a study remembers them
        self._samplers: Sequence[Sampler | KeptSampler]
        if model is not None and ask is None and not cache:
            self._use_folder(Path(model).expanduser(), boxes, lazy)
        elif ask is not None and model is None and not boxes:
            caches = [Path(cache).expanduser()] if isinstance(cache, str | Path) else cache
            self._use_questions(ask if isinstance(ask, Asking) else Asking.of(as_list(ask)), caches)
        else:
            raise BoxlessError(
                "Give either a model or questions. Only a model takes boxes, and only questions a "
                "cache."
            )

    def predict(self, path: str | Path, interval: float = DEFAULT_INTERVAL) -> Iterator[SceneGraph]:
        """Yield the scene graph of a picture, or one for every `interval` seconds of a video."""
        file = Path(path).expanduser()
        require_file(file)
        if not 0 <= interval <= MAX_INTERVAL:
            raise BoxlessError(f"The interval is {interval}. Give 0 to {MAX_INTERVAL} seconds.")
        parts = [
            scene_graphs(sample(file, interval), model, self._device)
            for model, sample in zip(self._models, self._samplers, strict=True)
        ]
        graphs = parts[0] if len(parts) == 1 else map(joined_graph, zip(*parts, strict=True))
        origin = FileOrigin(file, self.vocabulary, self.finder(None).lowest_threshold)
        return (replace(graph, origin=origin) for graph in graphs)

    def events(
        self, path: str | Path, interval: float = DEFAULT_INTERVAL, threshold: float | None = None
    ) -> list[Event]:
        """List who did what in a video, and when, the earliest first. A picture has no events.

        Questions give a draft: the best moments of each in turn, by their `rank`.
        """
        file, finder = Path(path).expanduser(), self.finder(threshold)
        for graph in self.predict(file, interval):
            finder.add(graph)
        return [] if is_picture(file) else finder.finish(probe_video(file).duration)

    def finder(self, threshold: float | None) -> EventFinder | DraftFinder:
        """Make what finds the events of one video. With no `threshold`, the model's own apply."""
        return finder_of(self._models[0].words, threshold)

    def key(self, file: str | Path, interval: float) -> str:
        """Digest all that the graphs of `file` depend on, except the code of plug-ins."""
        file = as_path(file)
        has_boxes = isinstance(self._models[0].proposals.detector, BoxesDetector)
        name = printable(str(file)) if has_boxes else None  # by which its boxes are found
        words = self.settings, self.vocabulary.triplets
        return digest_of(self._networks_digest, words, self.digest(file), name, float(interval))

    @property
    def settings(self) -> dict[str, Any]:
        """These are the settings of the detector and of the model, with their versions."""
        network, proposals, words = self._models[0]
        return {
            "proposals": proposals.model_dump(mode="json"),
            "blueprint": network.blueprint.model_dump(mode="json") if network else None,
            "words": words.settings.model_dump() if words else None,
        }

    def _use_folder(self, folder: Path, boxes: str | Path | None, lazy: bool) -> None:
        model, self.vocabulary = _open(folder)
        detector, synonyms = model.proposals.detector, model.proposals.synonyms
        if boxes:
            given = BoxesDetector.in_place_of(detector, Path(boxes).expanduser())
            model = model._replace(proposals=ProposalSettings(detector=given, synonyms=synonyms))
        elif not detector.sees_new_videos:
            remedy = "train with a detector that boxless runs, such as vinvl or detr"
            raise BoxlessError(
                f"The model in {folder} was trained on {detector.name} detections, "
                "and boxless cannot make those for a new video. To predict, "
                f"{'give them with --boxes FILE' if detector.features else remedy}."
            )
        self._models, self._folders = [model], [folder]
        self._revisions = read_revisions(folder, FORMAT_VERSION)
        self._require(model.requirements(f"(in {folder}/settings.json) "))
        self._samplers = [sampler := self._sampler(model, self.vocabulary)]
        if not lazy:
            _ = sampler.networks

    def _use_questions(self, asking: Asking, caches: Sequence[Path]) -> None:
        needed = [*asking.detector.requirements("detectors.open"), *asking.words.requirements()]
        self.vocabulary, self._folders = asking.vocabulary, []
        self._revisions = required_revisions(needed)
        self._require(needed)
        self._models, samplers = asking.models(), []
        for model in self._models:
            assert model.words
            asked = model.words.vocabulary
            seen = self.settings["proposals"], asking.words.model, asked.subject_classes
            sampler = self._sampler(model, searched_for(asked))
            key = digest_of(self._networks_digest, seen)
            kept = KeptSampler(sampler, key, caches, lambda file: self.digest(file))
            samplers.append(kept if caches else sampler)
        self._samplers = samplers

    def _require(self, needed: list[Requirement]) -> None:
        with pinned(self._revisions):
            for requirement in needed:
                requirement.check()

    def _sampler(self, model: StoredModel, vocabulary: Vocabulary) -> Sampler:
        viewing = model.words.settings.model if model.words else None
        return Sampler(model.proposals, vocabulary, viewing, self._device, self._revisions)

    @cached_property
    def _networks_digest(self) -> str:
        """This digests the version of boxless, and the weights of every network."""
        model = self._models[0]
        with pinned(self._revisions):
            needed = [*model.requirements(), *model.proposals.detector.all_requirements()]
            revisions = required_revisions(needed)
        # A model's name may be a folder. If it is not, it has a revision instead.
        paths = (
            each.path if isinstance(each, RequiredFile) else Path(each.name) for each in needed
        )
        files = (
            file for path in dict.fromkeys([*self._folders, *paths]) for file in files_in(path)
        )
        return digest_of(version("boxless"), revisions, *map(file_digest, files))


def _open(folder: Path) -> tuple[StoredModel, Vocabulary]:
    if not (folder / SETTINGS).is_file():
        inner = [own for name in ("model", "detector") if (own := folder / name).is_dir()]
        hint = f"Did you mean {inner[0]}?" if inner else "Has it been trained?"
        raise BoxlessError(
            f"{folder} is not a model's folder, as in results/NAME/sttran_full/model or "
            f"results/NAME/patches/detector. {hint}"
        )
    if classes := read_network_settings(folder, FORMAT_VERSION).get("classes"):
        detector = Detector.of({"backend": "located", "folder": folder.absolute(), "union_grid": 0})
        proposals = ProposalSettings(detector=detector, synonyms={})
        return StoredModel(None, proposals), Vocabulary.of_objects(classes)
    return load_model(folder), Vocabulary.read(folder / VOCABULARY)
