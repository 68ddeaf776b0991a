"""Settings of matching, of the relation model and of its training."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SerializeAsAny,
)

from boxless.core.components import Component, Cost
from boxless.core.requirements import IMAGE_PROCESSOR, TOKENIZER, RequiredModel, Requirement
from boxless.core.settings import Fraction, Section, UserPath, ZeroByDefault
from boxless.detection.features import Features
from boxless.scene_graphs.loss import AddedLosses
from boxless.vocabulary import Vocabulary

Dropout = Annotated[float, Field(ge=0, lt=1)]
LARGE_FROM_WIDTH = 128


class Thresholds(Section):
    tau_r: Fraction
    tau_gs: Fraction


class WordsSettings(Section):
    """A probability is the sigmoid of `slope` times a sentence's fit, plus `offset`."""

    model: Annotated[str, Field(min_length=1)] | None
    slope: PositiveFloat
    offset: float
    distance_weight: NonNegativeFloat

    @property
    def folder(self) -> str:
        """Each model has its own cache of sentences and of views."""
        return Features(model=str(self.model)).folder

    def requirements(self) -> list[Requirement]:
        if not self.model:
            return []
        return [RequiredModel(self.model, "words.model", (IMAGE_PROCESSOR, TOKENIZER))]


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
    class_prior: Annotated[ZeroByDefault, Field(lt=1)]

    @property
    def width(self) -> int:
        """This is the width of a pair's vector."""
        return 3 * self.feature_width + 2 * self.class_width + self.layout_width


class TrainingSettings(Section):
    epochs: PositiveInt
    least_steps: NonNegativeInt = 0
    init: UserPath | None = None
    clips_per_step: PositiveInt
    negatives_per_frame: PositiveInt | None
    learning_rate: PositiveFloat
    schedule: Literal["constant", "cosine"]
    transition_learning_rate: PositiveFloat
    weight_decay: NonNegativeFloat
    gradient_norm: PositiveFloat
    relation_weight: NonNegativeFloat = Field(default=1.0, exclude_if=lambda weight: weight == 1)
    affinity_weight: NonNegativeFloat
    ranking_weight: NonNegativeFloat
    ranking_margin: NonNegativeFloat
    losses: AddedLosses
    precision: Literal["auto", "float32", "bfloat16"]


class RelationModel(Component):
    heading: ClassVar[str] = "relation_models"

    def network(self, blueprint: "Blueprint", vocabulary: Vocabulary) -> Any:
        """Build a new RelationNetwork."""
        raise NotImplementedError

    def cost_at(self, sizes: ModelSettings) -> Cost:
        is_large = sizes.feature_width >= LARGE_FROM_WIDTH
        return Cost(3500, 0.5, 0.03) if is_large else Cost(0, 0.02, 0.01)


AnyRelationModel = Annotated[SerializeAsAny[RelationModel], BeforeValidator(RelationModel.of)]


class Recipe(Section):
    """A recipe holds all that decides a trained model, given its data."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    relation_model: Annotated[AnyRelationModel, Field(alias="backbone")]  # as models store it
    pals: bool
    pam: bool
    model: ModelSettings
    training: TrainingSettings
    seed: NonNegativeInt


class Blueprint(Section):
    """A blueprint and a vocabulary are all that is needed to build a network."""

    recipe: Recipe
    feature_width: int
    union_channels: int  # 0 without union features
    single_frames: bool  # it learns from one frame at a time, as a teacher does
    trained_as_format_1: bool = False

    def network(self, vocabulary: Vocabulary) -> Any:
        return self.recipe.relation_model.network(self, vocabulary)
