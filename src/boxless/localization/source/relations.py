"""How classes relate: a target's to the source's things, and those things to the source's stuff."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from boxless.core.boxes import Floats
from boxless.core.errors import BoxlessError
from boxless.detection.detector import Synonyms
from boxless.detection.synonyms import by_class
from boxless.localization.source.wordnet import WordNet, is_same_class, nouns_of
from boxless.localization.tables import (
    COOCCURRENCE,
    SIMILARITY,
    class_names,
    positives,
    things_and_stuff,
)

IMAGES_PER_CLASS = 1000  # at most; pairs of images grow with the square


def class_similarity(
    labels: pd.DataFrame,
    features: Mapping[str, Floats],
    source_labels: pd.DataFrame,
    source_features: Mapping[str, Floats],
    wordnet_files: Sequence[Path],
    synonyms: Synonyms,
) -> pd.DataFrame:
    """Return SIMILARITY by WordNet if its files are given, or else by the mean inverse
    distance of whole pictures, scaled to [0, 1] for each class."""
    labels, source_labels = positives(labels), positives(source_labels)
    if wordnet_files:
        names = class_names(labels), class_names(source_labels)
        return semantic_similarity(*names, WordNet(wordnet_files[0].parent), synonyms)
    synonyms = by_class(synonyms, class_names(labels), strict=False)
    source = _features_by_class(source_labels, source_features)
    rows = []
    for name, own in _features_by_class(labels, features).items():
        things = _other_things(name, list(source), synonyms)
        nearness = np.array([_mean_inverse_distance(own, source[thing]) for thing in things])
        spread = np.ptp(nearness)
        scaled = (nearness - nearness.min()) / spread if spread else np.ones_like(nearness)
        rows += [
            {"class_name": name, "thing": thing, "similarity": value}
            for thing, value in zip(things, scaled, strict=True)
        ]
    return SIMILARITY.from_rows(rows)


def semantic_similarity(
    classes: Sequence[str], things: Sequence[str], wordnet: WordNet, synonyms: Synonyms
) -> pd.DataFrame:
    """Return SIMILARITY by Lin's measure, between the nearest nouns of two classes."""

    def synsets(names: Sequence[str], synonyms: Synonyms) -> dict[str, list[str]]:
        found = {n: list(filter(None, map(wordnet.synset, nouns_of(n, synonyms)))) for n in names}
        if unknown := [name for name, senses in found.items() if not senses]:
            raise BoxlessError(
                f"WordNet has no noun for: {', '.join(unknown)}. Give each one under the dataset's "
                f"synonyms, as in {{{unknown[0]}: [bottle]}}, or with a sense: [mouse.n.01]. "
                "A synonym that the source has counts as the class itself, and is not transferred."
            )
        return found

    # Not strict, since a class of the dataset may have no training image.
    synonyms = by_class(synonyms, classes, strict=False)
    own, source = synsets(classes, synonyms), synsets(things, {})
    return SIMILARITY.from_rows(
        {
            "class_name": name,
            "thing": thing,
            "similarity": max(wordnet.lin(a, b) for a in own[name] for b in source[thing]),
        }
        for name in classes
        for thing in _other_things(name, things, synonyms)
    )


def cooccurrence(
    images: Sequence[str], masks: Mapping[str, Floats], classes: pd.DataFrame
) -> pd.DataFrame:
    things, stuff = things_and_stuff(classes)
    places = np.arange(len(classes))
    holds = np.array([np.isin(places, masks[image].astype(np.int64)) for image in images], float)
    with_thing, with_stuff = np.split(holds, [len(things)], axis=1)
    frequency = with_thing.T @ with_stuff / with_thing.sum(0).clip(min=1)[:, None]
    return COOCCURRENCE.from_rows(
        {"thing": things[row], "stuff": stuff[column], "frequency": value}
        for (row, column), value in np.ndenumerate(frequency)
    )


def _other_things(name: str, things: Sequence[str], synonyms: Synonyms) -> list[str]:
    """A class is never its own source."""
    if others := [thing for thing in things if not is_same_class(name, thing, synonyms)]:
        return others
    raise BoxlessError(f"The source has no thing other than '{name}' to transfer from.")


def _features_by_class(labels: pd.DataFrame, features: Mapping[str, Floats]) -> dict[str, Floats]:
    return {
        str(name): np.array(
            [features[image] for image in images.head(IMAGES_PER_CLASS)], np.float64
        )
        for name, images in labels.groupby("class_name")["image"]
    }


def _mean_inverse_distance(a: Floats, b: Floats) -> float:
    """Compare at unit length, or the class with the shortest features would be nearest to all."""
    a, b = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in (a, b))
    squares = 2 - 2 * a @ b.T
    apart = squares[squares > 1e-6]  # a picture that is in both sets would outweigh all others
    return float(np.mean(apart**-0.5)) if apart.size else 0.0
