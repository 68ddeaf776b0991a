"""The vocabulary is all that later stages know about a dataset's words."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from boxless.core.paths import as_path
from boxless.storage.documents import read_document, write_document

FORMAT_VERSION = 1
MAX_SUBJECTS = 8
NO_OBJECT = ""  # the object of an action of the subject alone, whose pair is the subject twice

Words = tuple[str, str, str]  # subject, predicate, object


def sentence(*words: str) -> str:
    """The words are joined, with no gap for NO_OBJECT: "person falling"."""
    return " ".join(word for word in words if word)


class PredicateGroup(BaseModel, frozen=True):
    """These predicates share a head of the model and a direction."""

    name: str
    predicates: tuple[str, ...]
    exclusive: bool = False  # exactly one holds (softmax); otherwise any number do (sigmoid)
    reversed: bool = False  # the triplet runs from the object to the subject


class Phrase(BaseModel, frozen=True):
    """A phrase is a predicate as it reads after "is": "holding", "covered by", "in front of"."""

    text: str
    reversed: bool = False  # "the object is TEXT the subject"


class Vocabulary(BaseModel, frozen=True):
    """It has the class names and predicates, and says which pairs of detections are candidates."""

    classes: tuple[str, ...]  # no background class
    subject_classes: tuple[str, ...]
    object_classes: tuple[str, ...]
    max_subjects: int  # a frame's most confident subjects that get pairs
    groups: tuple[PredicateGroup, ...]
    phrases: dict[str, Phrase]  # predicates that say nothing of where an object is have none
    prompt_groups: tuple[str, ...]  # the groups that prompts are taken from, best first
    min_clip_frames: int = 1  # clips with fewer frames after propagation are not trained on
    # Those that the labels or the class list name. With none, any combination may hold.
    triplets: tuple[Words, ...] = Field(default=(), exclude_if=lambda value: not value)

    @classmethod
    def of_objects(cls, things: Sequence[str], stuff: Sequence[str] = ()) -> Self:
        """Stuff has masks, but no boxes."""
        roles = {"classes": [*things, *stuff], "subject_classes": [], "object_classes": things}
        return cls.model_validate(
            roles | {"max_subjects": 1, "groups": [], "phrases": {}, "prompt_groups": []}
        )

    @classmethod
    def of_words(
        cls, subjects: Iterable[str], predicates: Iterable[str], objects: Iterable[str]
    ) -> Self:
        """The result has the distinct words of some labels, with the predicates in one group."""
        subjects, objects = sorted(set(subjects)), sorted(set(objects) - {NO_OBJECT})
        if not subjects:
            return cls.of_objects(objects)
        phrases = {name: name.replace("_", " ") for name in sorted(set(predicates))}
        return cls.ungrouped([*dict.fromkeys(subjects + objects)], subjects, objects, phrases)

    @classmethod
    def of_triplets(cls, triplets: Iterable[Sequence[str]]) -> Self:
        """The result has these (subject, predicate, object), and their words."""
        distinct = sorted({(subject, verb, object_) for subject, verb, object_ in triplets})
        words = cls.of_words(*([each[place] for each in distinct] for place in range(3)))
        return words.model_copy(update={"triplets": tuple(distinct)})

    @classmethod
    def ungrouped(
        cls,
        classes: Sequence[str],
        subjects: Sequence[str],
        objects: Sequence[str],
        phrases: Mapping[str, str],
    ) -> Self:
        """Any number of the predicates, which `phrases` word, may be true of a pair."""
        return cls(
            classes=tuple(classes),
            subject_classes=tuple(subjects),
            object_classes=tuple(objects),
            max_subjects=MAX_SUBJECTS,
            groups=(PredicateGroup(name="predicates", predicates=tuple(phrases)),),
            phrases={name: Phrase(text=text) for name, text in phrases.items()},
            prompt_groups=("predicates",),
        )

    @property
    def predicates(self) -> tuple[str, ...]:
        """The predicates come group after group, in the order of all probability vectors."""
        return tuple(name for group in self.groups for name in group.predicates)

    @property
    def lone_subjects(self) -> set[str]:
        """These classes have an action with no object, so each is also paired with itself."""
        return {subject for subject, _, object_ in self.triplets if object_ == NO_OBJECT}

    @property
    def wordings(self) -> dict[str, Phrase]:
        """Every predicate has a phrase here, in their order."""
        return {
            name: self.phrases.get(name)
            or Phrase(text=name.replace("_", " "), reversed=group.reversed)
            for group in self.groups
            for name in group.predicates
        }

    @property
    def group_columns(self) -> list[tuple[PredicateGroup, slice]]:
        """Each group comes with its place in `predicates`."""
        ends = np.cumsum([len(group.predicates) for group in self.groups]).tolist()
        return [
            (group, slice(end - len(group.predicates), end))
            for group, end in zip(self.groups, ends, strict=True)
        ]

    def class_indices(self, names: Sequence[str] | NDArray[np.object_]) -> NDArray[np.int64]:
        """The result has their positions [N] in `classes`. NO_OBJECT comes after the last."""
        position = {name: index for index, name in enumerate((*self.classes, NO_OBJECT))}
        return np.array([position[name] for name in names], dtype=np.int64)

    def fitting(self, is_alone: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """The flags [N, predicates] say which predicates each of N pairs can have.

        One that the triplets use only with an object, or only without, fits only such pairs.
        """
        uses = {(predicate, object_ == NO_OBJECT) for _, predicate, object_ in self.triplets}
        paired = [(name, False) in uses or (name, True) not in uses for name in self.predicates]
        alone = [(name, True) in uses for name in self.predicates]
        return np.array([paired, alone], bool)[is_alone.astype(np.intp)]

    def multi_hot(self, predicate_lists: Sequence[Sequence[str]]) -> NDArray[np.bool_]:
        """Lists of predicate names become flags [N, predicates]."""
        position = {name: index for index, name in enumerate(self.predicates)}
        flags = np.zeros((len(predicate_lists), len(position)), dtype=bool)
        rows = [row for row, names in enumerate(predicate_lists) for _ in names]
        flags[rows, [position[name] for names in predicate_lists for name in names]] = True
        return flags

    def write(self, path: str | Path) -> None:
        write_document(self.model_dump(mode="json"), as_path(path), FORMAT_VERSION)

    @classmethod
    def read(cls, path: str | Path) -> Self:
        return cls.model_validate(read_document(as_path(path), FORMAT_VERSION))
