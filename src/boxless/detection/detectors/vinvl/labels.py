"""The names of VinVL's labels, and the dataset's classes that each one reaches."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from boxless.core.errors import BoxlessError, suggestion
from boxless.core.requirements import RequiredFile, Requirement
from boxless.core.settings import UserPath
from boxless.detection.detector import ClassMap, Detector, Synonyms
from boxless.detection.synonyms import by_class, map_labels
from boxless.storage.pickles import load_pickled_array
from boxless.vocabulary import Vocabulary

VINVL_ORIGIN = (
    "VinVL's authors. The links in the model zoo of scene_graph_benchmark are dead, and "
    "https://github.com/pzzhang/VinVL/issues/32 has their replacements, which we could not try"
)


class WithVinvlLabels(Detector):
    label_map: UserPath
    class_map: UserPath | None

    def labels(self, vocabulary: Vocabulary) -> Sequence[str]:
        return read_labels(self.label_map)

    def reached_classes(self, vocabulary: Vocabulary, synonyms: Synonyms) -> ClassMap:
        """The user's class map takes the place of our synonym table. `synonyms` extend either."""
        labels = self.labels(vocabulary)
        if self.class_map is None:
            return map_labels(labels, vocabulary, synonyms)
        links = _read_links(self.class_map, labels, vocabulary.classes)
        return linked_classes(links, labels, vocabulary, synonyms)

    def requirements(self, setting: str) -> list[Requirement]:
        files = [(self.label_map, VINVL_ORIGIN, "label_map")]
        if self.class_map:
            files.append((self.class_map, "https://github.com/zjucsq/PLA", "class_map"))
        return [RequiredFile(path, origin, f"{setting}.{key}") for path, origin, key in files]


def linked_classes(
    links: set[tuple[str, str]], labels: Sequence[str], vocabulary: Vocabulary, synonyms: Synonyms
) -> ClassMap:
    """Make the class map of exactly these (label, class) links and the user's `synonyms`."""
    synonyms = by_class(synonyms, vocabulary.classes)
    by_name = map_labels(labels, vocabulary, {}, packaged=False)
    links = links | {
        (label, name)
        for label, names in map_labels(labels, vocabulary, synonyms, packaged=False).items()
        for name in names
        # A likeness of names alone does not add to a map that was given in full.
        if name not in by_name.get(label, ()) or label in synonyms.get(name, ())
    }
    reached = {
        label: tuple(name for name in vocabulary.classes if (label, name) in links)
        for label in labels
    }
    return {label: names for label, names in reached.items() if names}


def read_labels(path: Path) -> tuple[str, ...]:
    """Read the names of labels 1, 2, ... from a file such as VG-SGG-dicts-vgoi6-clipped.json."""
    content = _read_json(path)
    try:
        if "label_to_idx" in content:  # the one that the published code reads
            names = {int(number): name for name, number in content["label_to_idx"].items()}
        else:
            names = {int(number): name for number, name in content["idx_to_label"].items()}
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise BoxlessError(
            f"{path} is not a label map: it needs label_to_idx or idx_to_label, which pair names "
            "with numbers. Use the VG-SGG-dicts-vgoi6-clipped.json of the checkpoint."
        ) from error
    names.pop(0, None)  # the background
    numbers = range(1, len(names) + 1)
    if gap := next((number for number in numbers if number not in names), None):
        raise BoxlessError(
            f"{path} has no name for label {gap}. Labels count from 1, without gaps."
        )
    return tuple(str(names[number]) for number in numbers)


def _read_links(path: Path, labels: Sequence[str], classes: Sequence[str]) -> set[tuple[str, str]]:
    if path.suffix.lower() == ".npy":
        array = load_pickled_array(path)
        table = array.item() if array.size == 1 else None
    else:
        table = _read_json(path)
    if not isinstance(table, dict):
        raise BoxlessError(
            f"{path} is not a class map: a dictionary from VinVL's labels to lists of classes."
        )
    return {
        (_name(label, labels, "label", path), _name(target, classes, "class", path))
        for label, targets in table.items()
        if str(label) != "0"  # the background
        for target in np.array(targets, dtype=object).flat
    }


def _name(entry: object, names: Sequence[str], kind: str, path: Path) -> str:
    """Return the one of `names` that `entry` spells, or numbers from 1."""
    text = str(entry)
    if not text.isdecimal():
        if text not in names:
            raise BoxlessError(
                f"{path} names the unknown {kind} '{text}'. {suggestion(text, names)}"
            )
        return text
    if not 1 <= int(text) <= len(names):
        raise BoxlessError(
            f"{path} names {kind} {text}, and the numbers run from 1 to {len(names)}. "
            "A class map leads from VinVL's labels to the dataset's classes, not the other way."
        )
    return names[int(text) - 1]


def _read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise BoxlessError(f"{path} could not be read as JSON: {error}") from error
