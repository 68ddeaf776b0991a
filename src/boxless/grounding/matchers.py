"""The matchers of scene graphs."""

from typing import Any, ClassVar

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from boxless.core.requirements import IMAGE_PROCESSOR, TOKENIZER, RequiredModel, Requirement
from boxless.core.settings import OnByDefault, Precision, Side, ZeroByDefault
from boxless.grounding.matcher import LabelledFrames, Matcher
from boxless.grounding.prompts import prompt_for


class ClassMatcher(Matcher, name="class"):
    """Every label takes all its candidates."""

    has_scores: ClassVar[bool] = False

    def evidence(self, frames: LabelledFrames) -> Any:
        return frames.candidates


class LayoutMatcher(Matcher, name="layout"):
    abstains: ClassVar[bool] = True

    width: PositiveInt
    steps: PositiveInt
    bags_per_step: PositiveInt
    learning_rate: PositiveFloat
    weight_decay: NonNegativeFloat
    seed: NonNegativeInt
    confidence_weight: ZeroByDefault
    size_weight: ZeroByDefault

    def evidence(self, frames: LabelledFrames) -> Any:
        from boxless.grounding.layout import layout_evidence

        return layout_evidence(frames.candidates, frames.pairs, frames.vocabulary, self)


class SurestMatcher(Matcher, name="surest"):
    abstains: ClassVar[bool] = True

    distance_weight: NonNegativeFloat
    likeness_weight: NonNegativeFloat

    def evidence(self, frames: LabelledFrames) -> Any:
        from boxless.detection.cache import ProposalCache
        from boxless.grounding.surest import surest_evidence

        weights = self.distance_weight, self.likeness_weight
        return surest_evidence(frames.candidates, ProposalCache(frames.proposals), *weights)


class GroundingDinoMatcher(Matcher, name="groundingdino"):
    opens_pictures: ClassVar[bool] = True

    model: str
    short_side: Side
    long_side: Side
    precision: Precision
    fast_layers: OnByDefault

    def ground_videos(self, frames: LabelledFrames) -> Any:
        from boxless.grounding.groundingdino import ground_videos

        return ground_videos(frames, self)

    def question(self, *words: Any) -> list[str]:
        return [prompt_for(role, *words) for role in ("object", "subject")]

    def requirements(self, setting: str) -> list[Requirement]:
        return [RequiredModel(self.model, f"{setting}.model", (IMAGE_PROCESSOR, TOKENIZER))]
