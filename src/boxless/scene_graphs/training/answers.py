"""What the training labels say of each frame, against which held-out scores are judged."""

from dataclasses import dataclass

import pandas as pd

from boxless.tables import FRAME_KEY, TRIPLET_KEY, among, on_frames


@dataclass(frozen=True)
class Answers:
    """These say which triplets hold on which training frames, and which do not. None has a box."""

    frames: pd.DataFrame  # FRAMES
    weak_labels: pd.DataFrame
    rejections: pd.DataFrame

    @property
    def are_spans(self) -> bool:
        return bool(self.frames["stretch"].any() or len(self.rejections))

    @property
    def triplets(self) -> pd.DataFrame:
        return pd.concat([self._said, self.rejections])[TRIPLET_KEY].drop_duplicates()

    def complete(self, frames: pd.DataFrame) -> pd.DataFrame:
        """Pick those of these frames on which a triplet that no label names does not hold."""
        own = on_frames(self.frames, frames)
        is_partial = (own["stretch"] > 0) & own["time"].isna()
        return own.loc[(own["labelled"] & ~is_partial) | own["outside_spans"].eq(True), FRAME_KEY]

    def on(self, frames: pd.DataFrame) -> pd.DataFrame:
        """List each triplet that is known on each of these frames, and whether it `holds`."""
        key, said = [*FRAME_KEY, *TRIPLET_KEY], self._said
        unsaid = self.complete(frames).merge(self.triplets, how="cross")
        known = on_frames(pd.concat([said, self.rejections, unsaid])[key], frames).drop_duplicates()
        return known.assign(holds=among(known, said, key))

    @property
    def _said(self) -> pd.DataFrame:
        return self.weak_labels.explode("predicates").rename(columns={"predicates": "predicate"})
