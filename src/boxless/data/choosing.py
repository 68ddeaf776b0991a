"""What the settings `holdout` and `classes` keep, of any dataset."""

import hashlib
from collections.abc import Collection, Iterable

from boxless.core.errors import BoxlessError, suggestion
from boxless.core.text import plain

UNSEEN = "in the test split, which holdout leaves unseen"


def held_out(names: Collection[str], share: float) -> set[str]:
    """Chosen by name alone, so that no seed or order matters and a larger share only adds."""
    if len(names) < 2:
        raise BoxlessError(
            f"holdout needs two training videos or pictures, or more, and found {len(names)}."
        )
    count = min(max(round(share * len(names)), 1), len(names) - 1)
    return set(sorted(names, key=lottery)[:count])


def lottery(name: str) -> bytes:
    """A key that shuffles names, the same way in every run."""
    return hashlib.sha256(name.encode()).digest()


def chosen_classes(wanted: Iterable[str], known: Collection[str], taught: set[str]) -> list[str]:
    """The `wanted` as the dataset spells them. Each must be among those `taught` by a label."""
    spelling = {_spaced(name): name for name in known}
    for name in wanted:
        if _spaced(name) not in spelling:
            raise BoxlessError(f"The dataset has no class '{name}'. {suggestion(name, known)}")
    chosen = sorted({spelling[_spaced(name)] for name in wanted})
    if absent := [name for name in chosen if name not in taught]:
        raise BoxlessError(
            f"No training image holds: {', '.join(absent)}. A class needs a positive image; "
            "take these out of the dataset's `classes`."
        )
    return chosen


def _spaced(name: str) -> str:
    return plain(name.replace("_", " ").replace("-", " "))
