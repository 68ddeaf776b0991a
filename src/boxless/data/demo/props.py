"""Each of the demo's objects is drawn standing on (0, 0) and facing right.

Every side is over 16 pixels, or Action Genome's standard filters would drop the object.
"""

import numpy as np

from boxless.data.demo.palette import OBJECT_COLOURS, WHITE, Colour
from boxless.data.demo.shapes import Drawing, block, disc, line, polygon

SEAT_HEIGHT = 38  # of a chair, and of a box
STANDING = ("box", "broom", "chair")  # too big for a shelf
LARGEST_TINT = 11  # per channel


def draw_prop(class_name: str, rng: np.random.Generator) -> Drawing:
    """Each object has a tint of its own, which makes the detector more or less sure of it."""
    tint = rng.integers(-LARGEST_TINT, LARGEST_TINT + 1)
    red, green, blue = (min(255, channel + int(tint)) for channel in OBJECT_COLOURS[class_name])
    return _drawing(class_name, (red, green, blue))


def _drawing(class_name: str, colour: Colour) -> Drawing:
    match class_name:
        case "bag":
            return [
                line(colour, 2.5, (-8, -28), (-7, -37), (0, -40), (7, -37), (8, -28)),
                polygon(colour, 4, (-11, -26), (11, -26), (13, -4), (-13, -4)),
                line(WHITE, 1, (-6, -17), (6, -17)),
            ]
        case "book":
            title = [line(WHITE, 1, (-5, -23), (5, -23)), line(WHITE, 1, (-5, -18), (1, -18))]
            return [block(colour, 2, -13, -32, 13, 0), *title]
        case "box":
            return [block(colour, 2, -23, -SEAT_HEIGHT, 23, 0), block(WHITE, 1, 3, -16, 16, -8)]
        case "broom":
            return [
                line(colour, 3.5, (0, -100), (0, -24)),
                polygon(colour, 2, (-7, -26), (7, -26), (13, -2), (-13, -2)),
                line(WHITE, 1, (-3, -19), (3, -19)),
            ]
        case "chair":
            seat = 4 - SEAT_HEIGHT
            return [
                line(colour, 3.5, (-25, -80), (-20, seat), (-23, -3.5)),
                line(colour, 3.5, (15, seat), (18, -3.5)),
                line(colour, 4.5, (-20, seat), (18, seat)),
                line(colour, 5, (-25, -79), (-23, -58)),
            ]
        case "cup/glass/bottle":
            return [
                line(colour, 2.5, (6, -21), (13, -21), (15, -16), (13, -10), (5, -8)),
                polygon(colour, 3, (-11, -24), (3, -24), (2, -3), (-10, -3)),
                disc(WHITE, 2.5, (-4, -14)),
            ]
        case "phone/camera":
            return [block(colour, 4, -10, -30, 10, 0), block(WHITE, 1, -5, -25, 5, -8)]
        case "sandwich":
            return [
                polygon(colour, 3, (-14, -3), (14, -3), (0, -23)),
                line(WHITE, 1, (-5, -9), (5, -9)),
            ]
    raise KeyError(class_name)
