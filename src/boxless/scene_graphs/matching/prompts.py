"""The sentences that ask a grounding model for one end of a weak label."""

from collections.abc import Sequence

from boxless.data.vocabulary import Phrase, Vocabulary


def object_prompt(
    subject_class: str, object_class: str, predicates: Sequence[str], vocabulary: Vocabulary
) -> str:
    """Such as "cup that the person is holding." or "light that is above the person."."""
    phrase = _best_phrase(predicates, vocabulary)
    return _prompt(object_class, subject_class, phrase, wanted_is_subject=False)


def subject_prompt(
    subject_class: str, object_class: str, predicates: Sequence[str], vocabulary: Vocabulary
) -> str:
    """Such as "person that is holding the cup." or "person that the light is above."."""
    phrase = _best_phrase(predicates, vocabulary)
    return _prompt(subject_class, object_class, phrase, wanted_is_subject=True)


def _best_phrase(predicates: Sequence[str], vocabulary: Vocabulary) -> Phrase | None:
    """That of the label's first predicate with a phrase, in the best group that has one."""
    members = {group.name: group.predicates for group in vocabulary.groups}
    for group in vocabulary.prompt_groups:
        for predicate in predicates:
            if predicate in members[group] and predicate in vocabulary.phrases:
                return vocabulary.phrases[predicate]
    return None


def _prompt(wanted: str, other: str, phrase: Phrase | None, *, wanted_is_subject: bool) -> str:
    if phrase is None:
        words = wanted
    elif wanted_is_subject != phrase.reversed:
        words = f"{wanted} that is {phrase.text} the {other}"
    else:
        words = f"{wanted} that the {other} is {phrase.text}"
    # Grounding DINO lets words attend to each other only in a phrase closed by a full stop.
    return words.replace("_", " ") + "."
