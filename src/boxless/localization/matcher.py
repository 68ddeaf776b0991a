"""The matcher tst. It knows what a class should look like, and nothing of predicates."""

from typing import Any, ClassVar

from boxless.grounding.matcher import LabelledFrames, Matcher
from boxless.localization.settings import source_model_stages


class TransferMatcher(Matcher, name="tst"):
    """It has no settings of its own: the dataset's `source` and `localizer` decide them."""

    version: ClassVar[int] = 2
    opens_pictures: ClassVar[bool] = True
    abstains: ClassVar[bool] = True  # it is unsure in crowds, where the class would match dozens
    inputs: ClassVar[tuple[str, ...]] = ("sem/vocabulary_similarity", *source_model_stages("sem"))

    def ground_videos(self, frames: LabelledFrames) -> Any:
        from boxless.localization.transfer.evidence import transfer_evidence
        from boxless.localization.transfer.source_model import SourceModel

        source = dict(frames.files)
        return transfer_evidence(frames, SourceModel(source.pop("vocabulary_similarity"), **source))

    def question(self, subject: str, object_: str, *_: Any) -> list[str]:
        return [subject, object_]
