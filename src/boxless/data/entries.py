"""What the readers of targets and sources return."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from boxless.data.reading import Box

UNLABELLED = -1
Mask = NDArray[np.int16]  # [H, W] of places among the dataset's classes, or UNLABELLED


class Instance(NamedTuple):
    class_name: str
    box: Box = ()  # empty where the dataset has labels alone
    difficult: bool = False
    crowd: bool = False


@dataclass(frozen=True)
class Entry:
    """One image. A target's has `instances`, and a source's a way to read its `mask`."""

    image: str
    split: str
    picture: Path
    instances: Sequence[Instance] = ()
    mask: Callable[[], Mask] | None = None
    annotated_size: tuple[int, int] | None = None  # the width and height that the boxes refer to
    missing: str | None = None  # the annotation that should exist, and does not


@dataclass(frozen=True)
class Listing:
    entries: list[Entry]
    things: list[str]
    stuff: list[str] = field(default_factory=list)  # a mask's classes are things, then stuff

    def places(self, names_by_id: dict[int, str], size: int) -> Mask:
        """A table [size] from the dataset's own ids to places among its classes."""
        place = {name: index for index, name in enumerate([*self.things, *self.stuff])}
        found = [place.get(names_by_id.get(number, ""), UNLABELLED) for number in range(size)]
        return np.array(found, np.int16)
