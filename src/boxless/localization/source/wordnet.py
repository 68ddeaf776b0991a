"""The nouns that a class's name stands for, and Lin's similarity of them by WordNet's files."""

import math
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from boxless.core.text import letters
from boxless.data.reading import parsing
from boxless.detection.detector import Synonyms

HYPERNYMS = ("@", "@i")
# Lexicographer files of what a box can hold: animals, artifacts, foods and plants.
VISIBLE = ("05", "06", "13", "20")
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
    """Return a noun for each synonym of a class, then for each part of a name like sofa/couch."""
    nouns: list[Noun] = []
    for word in (*synonyms.get(name, ()), *name.split("/")):
        lemma, _, sense = NOUNS.get(letters(word), word).partition(".n.")
        nouns.append((letters(lemma), int(sense) if sense.isdecimal() else None))
    return nouns


def is_same_class(name: str, source_thing: str, synonyms: Synonyms) -> bool:
    words = {word for word, _ in nouns_of(source_thing, {})}
    words |= {word + ending for word in words for ending in ("s", "es")}
    return any(word in words for word, _ in nouns_of(name, synonyms))


class WordNet:
    """A synset is known by its offset in data.noun."""

    def __init__(self, folder: Path) -> None:
        self._parents: dict[str, list[str]] = {}
        self._visible: set[str] = set()
        self._lineage = cache(self._find_lineage)
        with parsing(folder, "WordNet's dictionary"):
            for fields in _records(folder / "data.noun"):
                pointers = fields[5 + 2 * int(fields[3], 16) :]
                self._parents[fields[0]] = [
                    pointers[at + 1]
                    for at in range(0, len(pointers), 4)
                    if pointers[at] in HYPERNYMS
                ]
                if fields[1] in VISIBLE:
                    self._visible.add(fields[0])
            senses = {f[0]: f[-int(f[2]) :] for f in _records(folder / "index.noun")}
            self._senses: dict[str, list[str]] = {}
            for lemma in sorted(senses, key=len):  # "hotdog" before "hot_dog"
                self._senses.setdefault(letters(lemma), senses[lemma])
            self._counts = self._count_uses(folder / "cntlist.rev", senses)
            self._total = max(self._counts.values())

    def synset(self, noun: Noun) -> str | None:
        """Return the sense asked for, or else the commonest visible one, or else the commonest."""
        word, number = noun
        senses = self._senses.get(word, [])
        if number is not None:
            return senses[number - 1] if 0 < number <= len(senses) else None
        return next(iter([sense for sense in senses if sense in self._visible] or senses), None)

    def lin(self, a: str, b: str) -> float:
        """Divide twice the information that two synsets share by the sum of their own."""
        shared = max(map(self._information, self._lineage(a) & self._lineage(b)), default=0)
        return 2 * shared / max(self._information(a) + self._information(b), 1e-12)

    def _information(self, synset: str) -> float:
        return math.log(self._total / self._counts[synset])

    def _find_lineage(self, synset: str) -> frozenset[str]:
        return frozenset([synset]).union(*map(self._lineage, self._parents[synset]))

    def _count_uses(self, path: Path, senses: dict[str, list[str]]) -> Counter[str]:
        """Count each synset and all below it in WordNet's tagged texts, adding one to each."""
        own = dict.fromkeys(self._parents, 1)
        for key, number, count in _records(path):
            lemma, _, kind = key.partition("%")
            if kind.startswith("1") and 0 < int(number) <= len(senses.get(lemma, ())):
                own[senses[lemma][int(number) - 1]] += int(count)
        totals: Counter[str] = Counter()
        for synset, uses in own.items():
            for ancestor in self._lineage(synset):
                totals[ancestor] += uses
        return totals


def _records(path: Path) -> Iterator[list[str]]:
    """Yield each line's fields, without the gloss. The licence's lines start with a space."""
    lines = path.read_text(encoding="latin-1").splitlines()
    return (line.partition("|")[0].split() for line in lines if line[:1].strip())
