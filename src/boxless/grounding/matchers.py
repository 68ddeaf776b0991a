"""The matchers of scene graphs."""

from typing import Any, ClassVar

from pydantic import NonNegativeFloat

from boxless.core.requirements import IMAGE_PROCESSOR, TOKENIZER, RequiredModel, Requirement
from boxless.grounding.matcher import LabelledFrames, Matcher
from boxless.grounding.prompts import prompt_for
from boxless.grounding.settings import GroundingDinoSettings, LayoutSettings


class ClassMatcher(Matcher, name="class"):
    """Every label takes all its candidates."""

    has_scores: ClassVar[bool] = False

    def evidence(self, frames: LabelledFrames) -> Any:
        return frames.candidates


class LayoutMatcher(LayoutSettings, name="layout"):
    abstains: ClassVar[bool] = True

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


class GroundingDinoMatcher(GroundingDinoSettings, name="groundingdino"):
    opens_pictures: ClassVar[bool] = True

    def ground_videos(self, frames: LabelledFrames) -> Any:
        from boxless.grounding.groundingdino import ground_videos

        return ground_videos(frames, self)

    def question(self, *words: Any) -> list[str]:
        return [prompt_for(role, *words) for role in ("object", "subject")]

    def requirements(self, setting: str) -> list[Requirement]:
        return [RequiredModel(self.model, f"{setting}.model", (IMAGE_PROCESSOR, TOKENIZER))]
