"""`training.init`: starting a network from a stored one, whose words may be others."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from boxless.core.errors import BoxlessError, some_of
from boxless.core.text import word_finder
from boxless.detection.detector import ProposalSettings
from boxless.scene_graphs.models.network import RelationNetwork
from boxless.scene_graphs.models.storage import load_model, load_network
from boxless.scene_graphs.settings import Blueprint
from boxless.vocabulary import PredicateGroup, Vocabulary

logger = logging.getLogger(__name__)

FREE_TO_CHANGE = {"class_embeddings", "class_prior", "dropout", "feature_dropout"}


def stored_start(folder: Path, proposals: ProposalSettings) -> RelationNetwork:
    """Load the model in `folder`, which must have learned from features of the same kind."""
    stored = load_model(folder)
    theirs, ours = (each.detector.feature_origin for each in (stored.proposals, proposals))
    if theirs != ours:
        raise BoxlessError(
            f"The model in {folder} (training.init) learned from the features of {theirs}, and "
            f"would be given those of {ours}. Give the detector the same model, or `features`."
        )
    return stored.model or load_network(folder)  # which says that it has none


@torch.no_grad()
def start_from(model: RelationNetwork, stored: RelationNetwork) -> None:
    """Copy every weight that both have. New classes and predicates keep their fresh ones."""
    _require_same_sizes(model.blueprint, stored.blueprint)
    own, known = model.portable_weights(), stored.portable_weights()
    shared = (own.keys() & known.keys()) - {"prior.frequencies"}  # counted anew
    for kind in ("classes", "predicates"):
        words, old = (getattr(each.vocabulary, kind) for each in (model, stored))
        rows, old_rows = _same_words(words, old)
        for name, axis in _tables_of(kind, model):
            if name in shared and own[name].shape[axis] == len(words):
                own[name].index_copy_(axis, rows, known[name].index_select(axis, old_rows))
            shared.discard(name)
        new = [word for row, word in enumerate(words) if row not in rows]
        logger.info("%d %s are known. New: %s.", len(rows), kind, some_of(new) or "none")
    for name in shared:
        if own[name].shape != known[name].shape:
            raise BoxlessError(f"The model of training.init has another size of {name}.")
        own[name].copy_(known[name])


def _require_same_sizes(ours: Blueprint, theirs: Blueprint) -> None:
    def sizes(blueprint: Blueprint) -> dict[str, object]:
        recipe = blueprint.recipe
        return {
            "the relation model": recipe.relation_model.name,
            "the width of the detector's features": blueprint.feature_width,
            **{f"model.{key}": n for key, n in recipe.model if key not in FREE_TO_CHANGE},
        }

    wanted = sizes(theirs)
    if faults := [
        f"{name} is {value}, and must be {wanted[name]}"
        for name, value in sizes(ours).items()
        if value != wanted[name]
    ]:
        raise BoxlessError(f"To start from the model of training.init: {'; '.join(faults)}.")


def _same_words(words: Sequence[str], old: Sequence[str]) -> tuple[Tensor, Tensor]:
    """Find shared words' positions [K] in `words` and `old`, forgiving case and separators."""
    meant = word_finder(old)
    links = [(row, old.index(fits[0])) for row, word in enumerate(words) if (fits := meant(word))]
    rows, old_rows = torch.tensor(links, dtype=torch.long).reshape(-1, 2).T
    return rows, old_rows


def _tables_of(kind: str, model: RelationNetwork) -> Iterator[tuple[str, int]]:
    """Yield each weight that grows with a new word of this kind, and the axis that grows.

    A plug-in's network need therefore not say which they are.
    """
    words = model.vocabulary
    more: dict[str, dict[str, Any]] = {
        "classes": {"classes": (*words.classes, "")},
        "predicates": {"groups": (*words.groups, PredicateGroup(name="", predicates=("",)))},
    }
    with torch.device("meta"):
        larger = model.blueprint.network(Vocabulary(**dict(words) | more[kind])).portable_weights()
    for name, weight in model.portable_weights().items():
        for axis, (size, grown) in enumerate(zip(weight.shape, larger[name].shape, strict=True)):
            if size != grown:
                yield name, axis
