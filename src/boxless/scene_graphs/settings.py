"""Settings of the relation model and of its training."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from boxless.core.requirements import TOKENIZER, RequiredFile, RequiredModel
from boxless.core.settings import Section

Dropout = Annotated[float, Field(ge=0, lt=1)]
BackboneName = Literal["sttran", "dsgdetr"]


def glove_file(path: Path) -> RequiredFile:
    return RequiredFile(path, "GloVe 6B, at https://nlp.stanford.edu/projects/glove", "glove")


def text_encoder(name: str) -> RequiredModel:
    return RequiredModel(name, "text_encoder", (TOKENIZER,))


class ModelSettings(Section):
    class_embeddings: Literal["text_encoder", "glove", "random"]
    class_width: PositiveInt
    feature_width: PositiveInt
    mask_channels: Annotated[int, Field(ge=2)]
    layout_width: NonNegativeInt
    affinity_width: PositiveInt
    feedforward_width: PositiveInt
    heads: PositiveInt
    spatial_layers: PositiveInt
    temporal_layers: NonNegativeInt
    dropout: Dropout
    feature_dropout: Dropout

    @property
    def width(self) -> int:
        """Of a pair's vector."""
        return 3 * self.feature_width + 2 * self.class_width + self.layout_width


class TrainingSettings(Section):
    epochs: PositiveInt
    clips_per_step: PositiveInt
    negatives_per_frame: PositiveInt | None
    learning_rate: PositiveFloat
    schedule: Literal["constant", "cosine"]
    transition_learning_rate: PositiveFloat
    weight_decay: NonNegativeFloat
    gradient_norm: PositiveFloat
    affinity_weight: NonNegativeFloat
    ranking_weight: NonNegativeFloat
    ranking_margin: NonNegativeFloat
    precision: Literal["auto", "float32", "bfloat16"]


class Recipe(Section):
    """All that decides a trained model, given its data."""

    backbone: BackboneName
    pals: bool
    pam: bool
    model: ModelSettings
    training: TrainingSettings
    seed: NonNegativeInt
