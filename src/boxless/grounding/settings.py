"""The settings of the matchers `layout` and `groundingdino`."""

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from boxless.core.settings import OnByDefault, Precision, Side, ZeroByDefault
from boxless.grounding.matcher import Matcher


class LayoutSettings(Matcher):
    width: PositiveInt
    steps: PositiveInt
    bags_per_step: PositiveInt
    learning_rate: PositiveFloat
    weight_decay: NonNegativeFloat
    seed: NonNegativeInt
    confidence_weight: ZeroByDefault
    size_weight: ZeroByDefault


class GroundingDinoSettings(Matcher):
    model: str
    short_side: Side
    long_side: Side
    precision: Precision
    fast_layers: OnByDefault
