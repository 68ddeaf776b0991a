"""The sentences that ask a grounding model for one end of a weak label."""

from collections.abc import Sequence

from boxless.vocabulary import NO_OBJECT, Phrase, Vocabulary


def prompt_for(
    role: str,
    subject_class: str,
    object_class: str,
    predicates: Sequence[str],
    vocabulary: Vocabulary,
) -> str:
    """A prompt is "cup that the person is holding." for the object, or "person that is holding the
    cup." for the subject. A reversed phrase gives "light that is above the person.".

    A subject alone is asked for in either role, as "person that is falling.".
    """
    is_subject = role == "subject" or object_class == NO_OBJECT
    wanted, other = (subject_class, object_class) if is_subject else (object_class, subject_class)
    phrase = _best_phrase(predicates, vocabulary)
    if phrase is None:
        words = wanted
    elif other == NO_OBJECT:
        words = f"{wanted} that is {phrase.text}"
    elif is_subject != phrase.reversed:
        words = f"{wanted} that is {phrase.text} the {other}"
    else:
        words = f"{wanted} that the {other} is {phrase.text}"
    # Grounding DINO lets words attend to each other only in a phrase closed by a full stop.
    return words.replace("_", " ") + "."


def _best_phrase(predicates: Sequence[str], vocabulary: Vocabulary) -> Phrase | None:
    """Take the label's first predicate with a phrase, in the best group that has one."""
    members = {group.name: group.predicates for group in vocabulary.groups}
    for group in vocabulary.prompt_groups:
        for predicate in predicates:
            if predicate in members[group] and predicate in vocabulary.phrases:
                return vocabulary.phrases[predicate]
    return None
