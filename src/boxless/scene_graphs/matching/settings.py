"""Settings of the matcher back ends, and of the decision made from their evidence."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from boxless.core.requirements import IMAGE_PROCESSOR, TOKENIZER, RequiredModel, Requirement
from boxless.core.settings import Fraction, Precision, Section


class BaseMatcherSettings(Section):
    opens_pictures: ClassVar[bool] = False  # then it is costly, and runs in shards
    abstains: ClassVar[bool] = False  # below tau_r; otherwise it falls back to the class

    def requirements(self, setting: str) -> list[Requirement]:
        """What must exist before the matcher named by the dotted `setting` can run."""
        return []


class ClassSettings(BaseMatcherSettings):
    backend: Literal["class"]


class GroundingDinoSettings(BaseMatcherSettings):
    opens_pictures: ClassVar[bool] = True

    backend: Literal["groundingdino"]
    model: str
    short_side: Annotated[int, Field(ge=32, le=4096)]
    long_side: Annotated[int, Field(ge=32, le=4096)]
    precision: Precision

    def requirements(self, setting: str) -> list[Requirement]:
        return [RequiredModel(self.model, f"{setting}.model", (IMAGE_PROCESSOR, TOKENIZER))]


class LayoutSettings(BaseMatcherSettings):
    abstains: ClassVar[bool] = True

    backend: Literal["layout"]
    width: PositiveInt
    steps: PositiveInt
    bags_per_step: PositiveInt
    learning_rate: PositiveFloat
    weight_decay: NonNegativeFloat
    seed: NonNegativeInt


class TransferMatcherSettings(BaseMatcherSettings):
    """The dataset's `source` and `localizer` decide all of it."""

    opens_pictures: ClassVar[bool] = True

    backend: Literal["tst"]


MatcherSettings = Annotated[
    ClassSettings | GroundingDinoSettings | LayoutSettings | TransferMatcherSettings,
    Field(discriminator="backend"),
]


class Thresholds(Section):
    tau_r: Fraction
    tau_gs: Fraction
