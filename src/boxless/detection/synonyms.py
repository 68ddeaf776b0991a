"""Which of a detector's labels count as which of a dataset's classes."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.resources import files

import yaml

from boxless.core.errors import BoxlessError, suggestion
from boxless.core.text import letters, word_finder
from boxless.vocabulary import Vocabulary

log = logging.getLogger(__name__)


def map_labels(
    labels: Iterable[str],
    vocabulary: Vocabulary,
    extra: Mapping[str, Sequence[str]],
    *,
    packaged: bool = True,
) -> dict[str, tuple[str, ...]]:
    """Return the classes, in the vocabulary's order, of each label that reaches any.

    A label reaches a class by its name, through the packaged table (unless `packaged` is false),
    or through the user's `extra`, which lists more labels for a class.
    """
    accepted = {name: _spellings(name) for name in vocabulary.classes}
    if packaged:
        for spellings in accepted.values():
            spellings.update(*[_packaged_table().get(spelling, ()) for spelling in spellings])
    offered = {label: _spellings(label) for label in labels}
    known = set().union(*offered.values())
    for name, more in by_class(extra, vocabulary.classes).items():
        accepted[name].update(map(letters, more))
        # No error, since a dataset's synonyms serve all of its detectors.
        if absent := [label for label in more if letters(label) not in known]:
            log.warning("synonyms of '%s': this detector has no label %s", name, ", ".join(absent))
    reached = {
        label: tuple(name for name in vocabulary.classes if spellings & accepted[name])
        for label, spellings in offered.items()
    }
    return {label: classes for label, classes in reached.items() if classes}


def by_class(
    synonyms: Mapping[str, Sequence[str]], classes: Sequence[str], *, strict: bool = True
) -> dict[str, list[str]]:
    """File synonyms under the classes that their keys mean. Unless `strict`, others only warn."""
    found: dict[str, list[str]] = {}
    meant = word_finder(classes)
    for name, more in synonyms.items():
        if fitting := meant(name):
            found.setdefault(fitting[0], []).extend(more)
            continue
        holder = next((each for each in classes if letters(name) in _spellings(each)), name)
        hint = suggestion(holder, classes)
        fault = f"The setting synonyms names '{name}', which is not a class in use. {hint}"
        if strict:
            raise BoxlessError(fault)
        log.warning(fault)
    return found


def _spellings(name: str) -> set[str]:
    """A name is spelt as a whole, or as any part between its slashes."""
    return {letters(part) for part in [name, *name.split("/")]}


@cache
def _packaged_table() -> dict[str, set[str]]:
    table = yaml.safe_load((files("boxless.detection") / "synonyms.yaml").read_bytes())
    return {letters(name): set(map(letters, labels)) for name, labels in table.items()}
