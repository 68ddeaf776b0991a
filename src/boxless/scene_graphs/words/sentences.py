"""The questions that a vocabulary asks, each as a vector that compares with a subject's view."""

from collections.abc import Sequence
from itertools import product

import pandas as pd
import pyarrow as pa

from boxless.core.progress import tracked
from boxless.storage.kept import Store
from boxless.storage.named_rows import joined, layout_of_tables, name_of
from boxless.storage.parquet import Table
from boxless.tables import TRIPLET_KEY
from boxless.vocabulary import NO_OBJECT, Vocabulary, Words, sentence

# A vector is that of "a photo of a person holding a cup." less that of "a photo of a person.".
SENTENCES = Table(
    "sentences", {**dict.fromkeys(TRIPLET_KEY, pa.string()), "vector": pa.list_(pa.float32())}
)


def questions_of(vocabulary: Vocabulary) -> list[Words]:
    """List the vocabulary's triplets, or every combination of its words if it names none."""
    roles = vocabulary.subject_classes, vocabulary.predicates, vocabulary.object_classes
    return list(vocabulary.triplets or product(*roles))


def wording(question: Words, vocabulary: Vocabulary) -> tuple[str, str]:
    """Give the sentence of a question, and that of its subject alone."""
    subject, predicate, object_ = question
    phrase = vocabulary.wordings[predicate]
    first, last = (object_, subject) if phrase.reversed else (subject, object_)
    whole = sentence(_noun(first), phrase.text, _noun(last))
    return f"a photo of {whole}.".lower(), f"a photo of {_noun(subject)}.".lower()


def embed_questions(questions: Sequence[Words], vocabulary: Vocabulary, model: str) -> pd.DataFrame:
    """Make the SENTENCES of the questions."""
    from boxless.detection.siglip import sentence_vectors

    wordings = [wording(question, vocabulary) for question in questions]
    texts = list(dict.fromkeys(text for both in wordings for text in both))
    read = sentence_vectors(model, tracked(texts, "reading", "sentence"))
    vectors = dict(zip(texts, read, strict=True))
    contrasts = [(vectors[whole] - vectors[bare]).numpy() for whole, bare in wordings]
    return pd.DataFrame(questions, columns=TRIPLET_KEY).assign(vector=pd.Series(contrasts))


def kept_sentences(vocabulary: Vocabulary, model: str, store: Store) -> pd.DataFrame:
    """Give the SENTENCES of all questions, and read only those that are not kept."""
    named = {name_of(*question): question for question in questions_of(vocabulary)}
    keys = {name: store.key(wording(question, vocabulary)) for name, question in named.items()}
    layout = layout_of_tables({"table": SENTENCES}, TRIPLET_KEY)
    if missing := store.missing(keys):
        new = embed_questions([named[name] for name in missing], vocabulary, model)
        store.add(missing, [[new]], layout)
    return joined([SENTENCES], store.read(layout))[0]


def _noun(name: str) -> str:
    """A class becomes "a cup", "an apple", "skis" or "a sofa or couch"."""
    words = name.replace("_", " ").replace("/", " or ")
    if name == NO_OBJECT or (name.endswith("s") and not name.endswith(("ss", "us"))):
        return words
    return f"{'an' if words[0] in 'aeiou' else 'a'} {words}"
