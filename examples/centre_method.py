"""A localization method: every object is in the middle of its picture."""

import pandas as pd
from pydantic import Field

from boxless import LabelledImages, Method


class Centre(Method, name="centre"):
    margin: float = Field(0.25, ge=0, lt=0.5)  # on each side, as a share of the picture

    def boxes(self, task: LabelledImages) -> pd.DataFrame:
        labels = task.labels.merge(task.images, on="image")
        return labels.assign(
            x1=labels.width * self.margin,
            y1=labels.height * self.margin,
            x2=labels.width * (1 - self.margin),
            y2=labels.height * (1 - self.margin),
            confidence=1.0,
        )
