"""All that was learned on a source, ready for the pictures of one target."""

from pathlib import Path

from boxless.core.boxes import Floats
from boxless.localization.settings import BackboneSettings
from boxless.localization.source.segmenter import Segmenter
from boxless.localization.tables import CLASSES, COOCCURRENCE, SIMILARITY, things_and_stuff
from boxless.localization.transfer.maps import ClassMap, ClassRelations, class_relations
from boxless.localization.transfer.scores import Parameters, combined, window_terms
from boxless.storage.networks import read_network_settings, read_revisions


class SourceModel:
    def __init__(
        self,
        similarity: Path,
        source_classes: Path,
        source_cooccurrence: Path,
        source_segmenter: Path,
        source_parameters: Path,
    ) -> None:
        self.segmenter = Segmenter.load(source_segmenter)
        self.backbone = BackboneSettings(**read_network_settings(source_segmenter)["backbone"])
        self.revisions = read_revisions(source_segmenter)
        self.parameters = Parameters.read(source_parameters)
        tables = similarity, source_cooccurrence, source_classes
        self.class_relations = read_class_relations(*tables, self.parameters.neighbours)
        self.things, self.stuff = things_and_stuff(CLASSES.read(source_classes))

    def maps(self, feature_map: Floats, class_name: str) -> tuple[ClassMap, ClassMap]:
        return self.class_relations[class_name].maps(self.segmenter.logits(feature_map))

    def terms(self, feature_map: Floats, class_name: str, windows: Floats) -> dict[str, Floats]:
        return window_terms(self.maps(feature_map, class_name), windows, self.parameters)

    def score(self, feature_map: Floats, class_name: str, windows: Floats) -> Floats:
        return combined(**self.terms(feature_map, class_name, windows))


def read_class_relations(
    similarity: Path, cooccurrence: Path, classes: Path, neighbours: int
) -> dict[str, ClassRelations]:
    tables = SIMILARITY.read(similarity), COOCCURRENCE.read(cooccurrence), CLASSES.read(classes)
    return class_relations(*tables, neighbours)
