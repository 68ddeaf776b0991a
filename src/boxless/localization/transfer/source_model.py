"""All that was learned on a source, ready for the pictures of one target."""

from collections.abc import Mapping
from typing import Any

from boxless.core.boxes import Floats
from boxless.localization.source.segmenter import Segmenter
from boxless.localization.tables import CLASSES, COOCCURRENCE, SIMILARITY, things_and_stuff
from boxless.localization.transfer.maps import ClassMap, ClassRelations, class_relations
from boxless.localization.transfer.scores import Parameters, window_terms


class SourceModel:
    def __init__(self, files: Mapping[str, Any]) -> None:
        """`files` are a rule's inputs: the target's `similarity`, and the source's stages."""
        self.segmenter = Segmenter.load(files["source_segmenter"])
        self.parameters = Parameters.read(files["source_parameters"])
        self.class_relations = read_class_relations(files, self.parameters.neighbours)
        self.things, self.stuff = things_and_stuff(CLASSES.read(files["source_classes"]))

    def maps(self, feature_map: Floats, class_name: str) -> tuple[ClassMap, ClassMap]:
        return self.class_relations[class_name].maps(self.segmenter.logits(feature_map))

    def terms(self, feature_map: Floats, class_name: str, windows: Floats) -> dict[str, Floats]:
        return window_terms(self.maps(feature_map, class_name), windows, self.parameters)


def read_class_relations(files: Mapping[str, Any], neighbours: int) -> dict[str, ClassRelations]:
    return class_relations(
        SIMILARITY.read(files["similarity"]),
        COOCCURRENCE.read(files["source_cooccurrence"]),
        CLASSES.read(files["source_classes"]),
        neighbours,
    )
