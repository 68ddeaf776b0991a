"""These colours are all that the demo's detector knows of the demo."""

Colour = tuple[int, int, int]  # RGB

SHIRT, TROUSERS, SKIN, HAIR = (56, 92, 168), (40, 48, 82), (226, 168, 128), (84, 48, 34)

OBJECT_COLOURS: dict[str, Colour] = {
    "bag": (208, 72, 60),
    "book": (136, 84, 176),
    "box": (190, 136, 60),
    "broom": (112, 168, 64),
    "chair": (32, 148, 140),
    "cup/glass/bottle": (76, 168, 228),
    "phone/camera": (228, 100, 164),
    "sandwich": (246, 198, 68),
}
CLASS_COLOURS: dict[str, tuple[Colour, ...]] = {
    "person": (SHIRT, TROUSERS, SKIN, HAIR),
    **{name: (colour,) for name, colour in OBJECT_COLOURS.items()},
}

# The room is pale, so that none of it is taken for an object.
WALLS: tuple[Colour, ...] = ((246, 240, 228), (232, 241, 236), (234, 238, 247), (247, 236, 234))
FLOOR, SHADOW, SHELF = (226, 215, 200), (208, 197, 184), (186, 180, 178)
WHITE, SKY = (253, 252, 248), (206, 228, 244)
