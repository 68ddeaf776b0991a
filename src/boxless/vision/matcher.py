"""What a matcher provides: evidence of which candidate pair a label means. It decides nothing."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import BeforeValidator, SerializeAsAny

from boxless.core.components import Component, Cost
from boxless.data.vocabulary import Vocabulary

if TYPE_CHECKING:
    import pandas as pd
    import torch


@dataclass(frozen=True)
class LabelledFrames:
    """All that a matcher may see."""

    candidates: pd.DataFrame  # a row for each label and each pair of its classes, with its boxes
    pairs: pd.DataFrame  # every pair of the labelled frames
    pictures: pd.DataFrame  # `video`, `frame` and `path`, if it `opens_pictures`
    vocabulary: Vocabulary
    device: Callable[[], torch.device]
    files: Mapping[str, Any]  # the path or paths of each of its `inputs`
    progress: Path | None = None  # where a costly matcher keeps finished videos


class Matcher(Component):
    heading: ClassVar[str] = "matchers"
    inputs: ClassVar[tuple[str, ...]] = ()  # further stages that it reads
    opens_pictures: ClassVar[bool] = False  # then it runs in shards, on some videos at a time
    abstains: ClassVar[bool] = False  # below tau_r; otherwise it falls back to the class
    has_scores: ClassVar[bool] = True  # otherwise no threshold bears on it

    def evidence(self, frames: LabelledFrames) -> pd.DataFrame:
        """The candidates, each with its `score` and its label's `reliability`, from 0 to 1."""
        raise NotImplementedError

    def ground(self, frames: LabelledFrames) -> tuple[pd.DataFrame, pd.DataFrame | None]:
        """The `evidence`, and the table of ATTENTION behind it if there is one."""
        return self.evidence(frames), None

    @property
    def cost(self) -> Cost:
        # It opens one frame a video, of about twenty.
        return Cost(5000, 3, 0.15) if self.opens_pictures else Cost()


AnyMatcher = Annotated[SerializeAsAny[Matcher], BeforeValidator(Matcher.of)]
