"""The paper's two relation models."""

from typing import Any

from boxless.scene_graphs.settings import Blueprint, RelationModel
from boxless.vocabulary import Vocabulary


class Sttran(RelationModel, name="sttran"):
    def network(self, blueprint: Blueprint, vocabulary: Vocabulary) -> Any:
        from boxless.scene_graphs.models.sttran import Format1WindowStage, WindowStage
        from boxless.scene_graphs.models.transformer import PairTransformer

        stage = Format1WindowStage if blueprint.trained_as_format_1 else WindowStage
        return PairTransformer(blueprint, vocabulary, stage)


class DsgDetr(RelationModel, name="dsgdetr"):
    def network(self, blueprint: Blueprint, vocabulary: Vocabulary) -> Any:
        from boxless.scene_graphs.models.dsgdetr import ClassSequenceStage
        from boxless.scene_graphs.models.transformer import PairTransformer

        return PairTransformer(blueprint, vocabulary, ClassSequenceStage)
