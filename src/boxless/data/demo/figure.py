"""The demo's figure has a pose at each moment, and its relations follow from the pose."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from boxless.data.demo.palette import HAIR, SHIRT, SKIN, TROUSERS
from boxless.data.demo.props import SEAT_HEIGHT, draw_prop
from boxless.data.demo.shapes import Drawing, Point, disc, line, moved

MOUTH_PREDICATES = {"cup/glass/bottle": "drinking_from", "sandwich": "eating"}
HAND_CLASSES = (*MOUTH_PREDICATES, "book", "phone/camera")

# A hand rises from the waist (lift 0) through the line of sight to the mouth (lift 1).
LIFTS, HAND_X, HAND_Y = (0, 0.6, 1), (40, 44, 27), (40, 2, -6)  # from the shoulder
IN_SIGHT, AT_MOUTH = 0.35, 0.8


@dataclass(frozen=True)
class Use:
    """The figure uses this object, with these predicates of each of Action Genome's groups."""

    class_name: str
    drawing: Drawing
    attention: str
    spatial: tuple[str, ...]
    contacting: tuple[str, ...]


@dataclass(frozen=True)
class Pose:
    body: Drawing
    behind: list[Use]  # painted before the body
    in_hand: Use

    @property
    def uses(self) -> list[Use]:
        return [*self.behind, self.in_hand]

    @property
    def drawing(self) -> Drawing:
        hidden = [shape for use in self.behind for shape in use.drawing]
        return [*hidden, *self.body, *self.in_hand.drawing]

    def moved(self, origin: Point, facing: int) -> "Pose":
        uses = [replace(use, drawing=moved(use.drawing, origin, facing)) for use in self.uses]
        return Pose(moved(self.body, origin, facing), uses[:-1], uses[-1])


@dataclass(frozen=True)
class Figure:
    """A figure does one thing throughout a clip. It moves slowly, so that boxes overlap in time."""

    props: dict[str, Drawing]  # by class
    held: str
    seat: str | None
    bag_on_back: bool
    lift: tuple[float, float]  # at the clip's start and end
    stride: float  # where in its step a walk begins, in radians

    @classmethod
    def random(cls, rng: np.random.Generator) -> Self:
        seat = (None, None, None, "chair", "chair", "box")[rng.integers(6)]
        held = str(rng.choice(HAND_CLASSES if seat else (*HAND_CLASSES, "broom")))
        classes = [held, *([seat] if seat else ["bag"] if rng.random() < 0.75 else [])]
        highest = 1.0 if held in MOUTH_PREDICATES else 0.65
        start = min(rng.uniform(0, 1.25 * highest), highest)
        end = float(np.clip(start + rng.uniform(-0.15, 0.15), 0, highest))
        return cls(
            props={name: draw_prop(name, rng) for name in classes},
            held=held,
            seat=seat,
            bag_on_back=rng.random() < 0.5,
            lift=(start, end),
            stride=rng.uniform(0, 2 * np.pi),
        )

    def pose(self, time: float) -> Pose:
        """`time` runs from 0 to 1, and the pose faces right from (0, 0) on the floor."""
        hip = -SEAT_HEIGHT - 7 if self.seat else -66
        shoulder = hip - 48
        hand, in_hand = self._hold(time, shoulder)
        carries = "bag" in self.props and not self.bag_on_back
        free_hand = (-30, hip - 2) if carries else (16, hip - 8)
        elbow = (hand[0] * 0.45, (shoulder + hand[1]) / 2 + 17)
        gaze = 2 if in_hand.attention == "looking_at" else -1
        body = [
            line(SHIRT, 5, (-2, shoulder + 3), (free_hand[0] * 0.7, shoulder + 26), free_hand),
            disc(SKIN, 5.5, free_hand),
            *self._legs(time, hip),
            line(SKIN, 5, (1, shoulder), (2, shoulder - 16)),
            line(SHIRT, 13, (0, shoulder + 6), (0, hip - 9)),
            disc(HAIR, 15, (0, shoulder - 27)),
            disc(SKIN, 12, (5, shoulder - 22)),
            line(HAIR, 4.5, (-5, shoulder - 27), (2, shoulder - 34), (12, shoulder - 35)),
            disc(HAIR, 1.6, (11, shoulder - 23 + gaze)),
            line(SHIRT, 5.5, (2, shoulder + 4), elbow, hand),
            disc(SKIN, 6, hand),
        ]
        pose = Pose(body, self._seat_or_bag(shoulder, free_hand), in_hand)
        return pose if self.seat else pose.moved((10 * time, 0), facing=1)

    def _legs(self, time: float, hip: float) -> Drawing:
        if self.seat:
            knees_and_feet = [((31, hip), (35 + 6 * time, -7)), ((33, hip), (47, -7))]
        else:
            swing = 15 * np.sin(self.stride + 1.5 * time)
            knees_and_feet = [((0.6 * x + 4, hip / 2), (x, -7)) for x in (swing, -swing)]
        legs = [line(TROUSERS, 7, (0, hip), knee, foot) for knee, foot in knees_and_feet]
        return legs + [line(HAIR, 4, (x - 3, -4), (x + 10, -4)) for _, (x, _) in knees_and_feet]

    def _hold(self, time: float, shoulder: float) -> tuple[Point, Use]:
        """It says where the hand is, and what it does."""
        prop = self.props[self.held]
        if self.held == "broom":
            x = 40 + 5 * np.sin(self.stride + 1.5 * time)
            broom = moved(prop, (x + 4, 0))
            return (x, -84), Use("broom", broom, "looking_at", ("in_front_of",), ("holding",))
        lift = np.interp(time, (0, 1), self.lift)
        x, y = np.interp(lift, LIFTS, HAND_X), shoulder + np.interp(lift, LIFTS, HAND_Y)
        attention = "looking_at" if lift > IN_SIGHT else "not_looking_at"
        contacting: tuple[str, ...] = ("holding",)
        if lift > AT_MOUTH:
            attention, contacting = "unsure", (MOUTH_PREDICATES[self.held], "holding")
        drawing = moved(prop, (x + 3, y))
        return (x, y), Use(self.held, drawing, attention, ("in_front_of",), contacting)

    def _seat_or_bag(self, shoulder: float, free_hand: Point) -> list[Use]:
        spatial: tuple[str, ...]
        if self.seat:
            name, origin, contacting = self.seat, (2.0, 0.0), "sitting_on"
            spatial = ("beneath", "behind") if self.seat == "chair" else ("beneath",)
        elif "bag" not in self.props:
            return []
        elif self.bag_on_back:
            name, origin, contacting = "bag", (-25, shoulder + 34), "have_it_on_the_back"
            spatial = ("behind",)
        else:
            name, origin, contacting = "bag", (free_hand[0] - 2, free_hand[1] + 42), "carrying"
            spatial = ("on_the_side_of",)
        drawing = moved(self.props[name], origin)
        return [Use(name, drawing, "not_looking_at", spatial, (contacting,))]
