"""The nouns that a class's name stands for, which tell whether two classes are the same."""

from boxless.core.text import letters
from boxless.detection.detector import Synonyms

# The spellings of VOC, COCO, ILSVRC, Action Genome and the sources that WordNet lacks, reads
# otherwise, or that differ between them. `name.n.04` is WordNet's fourth sense of the noun.
NOUNS = {
    "aeroplane": "airplane",
    "banana": "banana.n.02",
    "body": "person.n.01",
    "broccoli": "broccoli.n.02",
    "cake": "cake.n.03",
    "couch": "sofa",
    "diningtable": "table.n.02",
    "domesticcat": "cat",
    "face": "person.n.01",
    "flower": "flower.n.01",
    "groceries": "grocery.n.02",
    "hairdrier": "hair_dryer",
    "motorbike": "motorcycle",
    "mouse": "mouse.n.04",
    "person": "person.n.01",
    "plate": "plate.n.04",
    "pottedplant": "pot_plant",
    "shelves": "shelf",
    "skis": "ski",
    "sportsball": "ball",
    "stopsign": "sign",
    "table": "table.n.02",
    "toilet": "toilet.n.02",
    "turtle": "turtle.n.02",
    "tv": "television.n.03",
    "television": "television.n.03",
    "tvmonitor": "television.n.03",
}

Noun = tuple[str, int | None]  # a word without separators, and its sense if one is given


def nouns_of(name: str, synonyms: Synonyms) -> list[Noun]:
    """One for each of a class's synonyms, then one for each part of a name such as sofa/couch."""
    nouns: list[Noun] = []
    for word in (*synonyms.get(name, ()), *name.split("/")):
        lemma, _, sense = NOUNS.get(letters(word), word).partition(".n.")
        nouns.append((letters(lemma), int(sense) if sense.isdecimal() else None))
    return nouns


def is_same_class(name: str, source_thing: str, synonyms: Synonyms) -> bool:
    words = {word for word, _ in nouns_of(source_thing, {})}
    words |= {word + ending for word in words for ending in ("s", "es")}
    return any(word in words for word, _ in nouns_of(name, synonyms))
