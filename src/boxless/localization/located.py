"""A method's detector/ folder, as a detector of any picture."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from boxless.core.requirements import RequiredFile, Requirement
from boxless.core.settings import Fraction, UserPath
from boxless.detection.detector import ClassMap, Detections, Detector, Picture, Synonyms
from boxless.detection.synonyms import map_labels
from boxless.localization.settings import BackboneSettings, PatchSettings
from boxless.storage.documents import read_document
from boxless.vocabulary import Vocabulary

if TYPE_CHECKING:
    from boxless.localization.network import Locator


class LocatedDetector(Detector, name="located"):
    folder: UserPath
    score_threshold: Fraction = 0.05

    def load(self, vocabulary: Vocabulary, device: Any) -> Callable[[Picture], Detections]:
        network = load_locator(self.folder).to(device)

        def detect(picture: Picture) -> Detections:
            arrays = network.describe(picture.rgb)
            found = network.find(arrays, lambda: picture.rgb)
            found = found.taken(found.confidences >= self.score_threshold)
            labels = [network.classes[kind] for kind in found.kinds]
            size = found.kinds.new_tensor(picture.rgb.shape[1::-1] * 2)
            return network.described(found.windows * size, found.confidences, labels, arrays, size)

        return detect

    def reached_classes(self, vocabulary: Vocabulary, synonyms: Synonyms) -> ClassMap:
        classes = read_document(self.folder / "settings.json", 1).get("classes", ())
        own = {name: (name,) for name in classes if name in vocabulary.classes}
        others = map_labels(classes, vocabulary, synonyms)
        return own if len(own) == len(vocabulary.classes) else others

    def requirements(self, setting: str) -> list[Requirement]:
        origin = "a localization method, as results/NAME/patches/detector"
        return [RequiredFile(self.folder, origin, f"{setting}.folder")]

    def all_requirements(self) -> list[Requirement]:
        stored = read_document(self.folder / "settings.json", 1)
        if "patches" in stored:
            return PatchSettings(**stored["patches"]).requirements("")
        return BackboneSettings(**stored["backbone"]).requirements("")


def load_locator(folder: Path) -> Locator:
    from boxless.localization.learning.fast_rcnn import FastRcnn
    from boxless.localization.patches.detector import PatchDetector
    from boxless.storage.networks import read_network_settings

    return (PatchDetector if "patches" in read_network_settings(folder) else FastRcnn).load(folder)
