"""What a matcher provides: evidence of which candidate pair a label means. It decides nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import BeforeValidator, SerializeAsAny

from boxless.core.components import Component, Cost
from boxless.vocabulary import Vocabulary

if TYPE_CHECKING:
    import pandas as pd
    import torch


@dataclass(frozen=True)
class LabelledFrames:
    """This is all that a matcher may see."""

    candidates: pd.DataFrame  # a row for each label and each pair of its classes, with its boxes
    pairs: pd.DataFrame  # every pair of the labelled frames
    pictures: pd.DataFrame  # `video`, `frame` and `path`, if it `opens_pictures`
    vocabulary: Vocabulary
    device: Callable[[], torch.device]
    files: Mapping[str, Any]  # the path or paths of each of its `inputs`
    proposals: Sequence[Path] = ()  # the folders that `ProposalCache` opens, for the features


class Matcher(Component):
    heading: ClassVar[str] = "matchers"
    inputs: ClassVar[tuple[str, ...]] = ()  # further stages that it reads
    opens_pictures: ClassVar[bool] = False  # then it runs in shards, on some videos at a time
    abstains: ClassVar[bool] = False  # below tau_r; otherwise it falls back to the class
    has_scores: ClassVar[bool] = True  # otherwise no threshold bears on it

    def evidence(self, frames: LabelledFrames) -> pd.DataFrame:
        """Return the candidates, each with its `score` and its label's `reliability`, 0 to 1."""
        raise NotImplementedError

    def ground_videos(
        self, frames: LabelledFrames
    ) -> Iterator[tuple[pd.DataFrame, pd.DataFrame | None]]:
        """Yield each video's `evidence`, in order of name, and any table of ATTENTION behind it.

        Only if it `opens_pictures`. Each video is kept as it comes.
        """
        return ((rows, None) for _, rows in self.evidence(frames).groupby("video"))

    def question(
        self, subject: str, object_: str, predicates: Sequence[str], vocabulary: Vocabulary
    ) -> Sequence[str] | None:
        """Return all that it takes from a label's words, if it judges each label alone.

        A label is then grounded again only when this changes. Otherwise its whole video is.
        """
        return None

    @property
    def cost(self) -> Cost:
        # It opens one frame a video, of about twenty.
        return Cost(5000, 3, 0.15) if self.opens_pictures else Cost()


AnyMatcher = Annotated[SerializeAsAny[Matcher], BeforeValidator(Matcher.of)]
