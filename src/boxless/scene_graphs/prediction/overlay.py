"""A frame's best pairs or its surest boxes, drawn over its picture."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import cv2
import matplotlib
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from boxless.data.vocabulary import Vocabulary
from boxless.scene_graphs.prediction.graphs import Entity, SceneGraph, Triplet

Pixels = NDArray[np.uint8]

LONG_SIDE = (640, 1920)  # a picture is scaled into this range, so that text has room
LEAST_SIDE = 360  # and a strip is padded to this
# After Okabe and Ito: colour-blind readers can tell them apart, and black text reads on each.
COLOURS = ("#E69F00", "#56B4E9", "#2FC596", "#F0E442", "#E08FC0", "#FF7A45")
SUBJECT_COLOUR, INK, SHADE = "#FFFFFF", "#000000", "#000000C0"
USUAL_PAIRS, MOST_DRAWN = 3, 12
SURE = 0.3  # the confidence from which a box is drawn for its own sake


def headlines(graph: SceneGraph, vocabulary: Vocabulary, count: int) -> list[Triplet]:
    """For each of the best pairs, the triplet that says most: "sitting on" before "unsure"."""
    places = {name: place for place, name in enumerate(vocabulary.prompt_groups)}
    dullness = {
        name: places.get(group.name, len(places)) if name in vocabulary.phrases else len(places)
        for group in vocabulary.groups
        for name in group.predicates
    }
    pairs: dict[tuple[int, int], list[Triplet]] = {}
    for triplet in graph.triplets:
        pairs.setdefault((triplet.subject.id, triplet.object.id), []).append(triplet)
    best = list(pairs.values())[:count]
    chosen = (min(pair, key=lambda triplet: dullness[triplet.predicate]) for pair in best)
    return sorted(chosen, key=lambda triplet: -triplet.score)


class Canvas:
    """The size of an overlay. Both sides are even, as H.264 needs."""

    def __init__(self, width: float, height: float) -> None:
        longest = max(width, height)
        scale = min(max(longest, LONG_SIDE[0]), LONG_SIDE[1]) / longest
        self.picture = tuple(max(2 * round(side * scale / 2), 2) for side in (width, height))
        self.width, self.height = (max(side, LEAST_SIDE) for side in self.picture)

    def painted(self, rgb: Pixels, layer: Image.Image) -> Image.Image:
        """The picture [H, W, 3] under a layer from `draw`."""
        method = cv2.INTER_AREA if rgb.shape[1] > self.picture[0] else cv2.INTER_LINEAR
        result = Image.new("RGB", layer.size)
        result.paste(Image.fromarray(cv2.resize(rgb, self.picture, interpolation=method)))
        result.paste(layer, mask=layer)
        return result

    def draw(self, graph: SceneGraph, vocabulary: Vocabulary, top: int | None) -> Image.Image:
        """A transparent layer, which serves all frames until the next graph."""
        layer = Image.new("RGBA", (self.width, self.height))
        pen = _Pen(layer)
        scale = np.tile(np.divide(self.picture, (graph.width, graph.height)), 2)

        def box_of(entity: Entity) -> list[float]:
            return (np.array(entity.box) * scale).tolist()

        if not vocabulary.predicates:
            sure = [
                entity
                for entity in graph.entities[: top or MOST_DRAWN]
                if entity.confidence >= SURE
            ]
            colours = [COLOURS[vocabulary.classes.index(e.name) % len(COLOURS)] for e in sure]
            for entity, colour in zip(sure[::-1], colours[::-1], strict=True):
                pen.box(box_of(entity), colour)
            for entity, colour in zip(sure, colours, strict=True):
                pen.tag(box_of(entity), f"{entity.name} {entity.confidence:.2f}", colour)
            return layer

        triplets = headlines(graph, vocabulary, top or USUAL_PAIRS)
        numbered = [(n + 1, t, COLOURS[n % len(COLOURS)]) for n, t in enumerate(triplets)]
        for subject in dict.fromkeys(triplet.subject for triplet in triplets):
            pen.box(box_of(subject), SUBJECT_COLOUR)
        for _, triplet, colour in reversed(numbered):
            pen.link(box_of(triplet.subject), box_of(triplet.object), colour)
            pen.box(box_of(triplet.object), colour)
        for number, triplet, colour in numbered:
            pen.caption(number, triplet.text, f"{triplet.score:.2f}", colour)
        for number, triplet, colour in numbered:
            pen.tag(box_of(triplet.object), f"{number} {triplet.object.name}", colour)
        for subject in dict.fromkeys(triplet.subject for triplet in triplets):
            pen.tag(box_of(subject), subject.name, SUBJECT_COLOUR)
        return layer


class _Pen:
    def __init__(self, layer: Image.Image) -> None:
        self.draw = ImageDraw.Draw(layer)
        self.width, self.height = layer.size
        self.font = _font(max(14, round((self.width * self.height) ** 0.5 / 36)))
        self.row, self.margin = round(1.4 * self.font.size), round(0.35 * self.font.size)
        self.stroke = max(2, round(self.font.size / 6))
        self.written: list[tuple[float, float, float, float]] = []

    def box(self, box_xyxy: Sequence[float], colour: str) -> None:
        self.draw.rectangle(box_xyxy, outline=INK, width=self.stroke + 1)
        self.draw.rectangle(box_xyxy, outline=colour, width=self.stroke)

    def link(self, a_xyxy: Sequence[float], b_xyxy: Sequence[float], colour: str) -> None:
        ends = [((x1 + x2) / 2, (y1 + y2) / 2) for x1, y1, x2, y2 in (a_xyxy, b_xyxy)]
        self.draw.line(ends, colour, self.stroke)
        for end in ends:
            self.draw.circle(end, 2 * self.stroke, colour, INK)

    def caption(self, number: int, text: str, score: str, colour: str) -> None:
        top = (number - 1) * self.row
        left = self._write(0, top, str(number), INK, colour)
        room = self.width - left - self._length(f"  {score}")
        self._write(left, top, f"{self._shortened(text, room)}  {score}", "#FFFFFF", SHADE)

    def tag(self, box_xyxy: Sequence[float], text: str, colour: str) -> None:
        """Above the box, or as near below that as is free of other text."""
        text = self._shortened(text, self.width / 2)
        length = self._length(text)
        x = max(min(box_xyxy[0], self.width - length), 0)
        wanted = max(box_xyxy[1] - self.row, 0)
        for y in sorted({wanted, *(spot[3] + 1 for spot in self.written if spot[3] >= wanted)}):
            if not any(
                x < right and left < x + length and y < bottom and top < y + self.row
                for left, top, right, bottom in self.written
            ):
                self._write(x, min(y, self.height - self.row), text, INK, colour)
                return

    def _write(self, x: float, y: float, text: str, ink: str, ground: str) -> float:
        right = x + self._length(text)
        self.written.append((x, y, right, y + self.row))
        self.draw.rectangle(self.written[-1], ground)
        self.draw.text((x + self.margin, y + self.row / 2), text, ink, self.font, anchor="lm")
        return right

    def _length(self, text: str) -> float:
        return self.font.getlength(text) + 2 * self.margin

    def _shortened(self, text: str, room: float) -> str:
        text = text[:200]
        while len(text) > 1 and self.font.getlength(text) > room:
            text = text[:-2] + "…"
        return text


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), size)
