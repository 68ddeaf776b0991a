"""A model's folder: weights, vocabulary and the settings that prediction needs."""

import shutil
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError
from torch import nn

from boxless.core.errors import BoxlessError
from boxless.core.hub import pinned, revisions_of
from boxless.core.requirements import Requirement, required_revisions
from boxless.detection.detector import Detector, ProposalSettings
from boxless.scene_graphs.models.network import RelationNetwork
from boxless.scene_graphs.settings import Blueprint
from boxless.scene_graphs.words.model import VOCABULARY, WordsModel
from boxless.storage.networks import (
    load_weights,
    read_network_settings,
    read_revisions,
    save_network,
)
from boxless.vocabulary import Vocabulary

FORMAT_VERSION = 3
LEARNED = "learned"  # the folder of what its detector learned, if that learns


class StoredModel(NamedTuple):
    """It has a trained network, or words, or both. With neither, it is a detector alone."""

    model: RelationNetwork | None
    proposals: ProposalSettings  # the detector whose features the model understands
    words: WordsModel | None = None

    def requirements(self, place: str = "") -> list[Requirement]:
        """List all that is needed to find, describe and view the boxes of a new picture."""
        detector = self.proposals.detector
        needed = [*detector.requirements(f"{place}detector")]
        if detector.features:
            needed += detector.features.requirements(f"{place}detector.features")
        return needed + (self.words.settings.requirements() if self.words else [])


def save_model(
    model: RelationNetwork | None,
    proposals: ProposalSettings,
    folder: Path,
    words: WordsModel | None = None,
) -> None:
    settings: dict[str, Any] = {
        "boxless": version("boxless"),
        "blueprint": model.blueprint.model_dump(mode="json") if model else None,
        "proposals": proposals.model_dump(mode="json"),
    }

    def add_files(partial: Path) -> None:
        if words:
            words.write(partial)  # with the vocabulary
        elif model:
            model.vocabulary.write(partial / VOCABULARY)
        if proposals.detector.learns_with:
            shutil.copytree(proposals.detector.learned, partial / LEARNED)

    revisions = required_revisions(StoredModel(model, proposals, words).requirements())
    settings |= {"has_words": True} if words else {}
    save_network(model or nn.Module(), settings, revisions, folder, FORMAT_VERSION, add_files)


def load_model(folder: Path) -> StoredModel:
    """Load the model onto the CPU, ready for inference."""
    settings = read_network_settings(folder, FORMAT_VERSION)
    words = WordsModel.read(folder) if settings.get("has_words") else None
    try:
        blueprint = None if words and not words.correction else _blueprint(settings["blueprint"])
        proposals = ProposalSettings.model_validate(settings["proposals"])
    except (ValidationError, KeyError, TypeError) as error:
        raise BoxlessError(f"The settings of the model in {folder} are damaged: {error}") from None
    except BoxlessError as error:
        raise BoxlessError(f"The model in {folder} cannot be opened. {error}") from None
    model = blueprint.network(Vocabulary.read(folder / VOCABULARY)) if blueprint else None
    if model:
        load_weights(model, folder)
    if proposals.detector.learns_with:
        proposals = proposals.with_learned(folder / LEARNED)
    return StoredModel(model, proposals, words)


def load_network(folder: Path) -> RelationNetwork:
    if not (network := load_model(folder).model):
        raise BoxlessError(f"The model in {folder} is of words alone, and has no trained network.")
    return network


def _blueprint(stored: dict[str, Any]) -> Blueprint:
    # Only training needs these plug-ins, so a model opens without them.
    stored["recipe"]["training"].pop("losses", None)
    # Every later format states this key.
    return Blueprint.model_validate({"trained_as_format_1": True} | stored)


def require_same_revisions(init: Path, detector: Detector) -> None:
    """The model in `init` must have learned from the commits that give `detector` its features."""
    ours = _feature_revisions(detector)
    with pinned(ours | read_revisions(init, FORMAT_VERSION)):
        theirs = _feature_revisions(load_model(init).proposals.detector)
    for name, commit in theirs.items():
        if ours.get(name, commit) != commit:
            raise BoxlessError(
                f"The model in {init} (training.init) learned from the features of {name} at "
                f"commit {commit}, and would be given those of commit {ours[name]}. To use the "
                f"same, put this line in config.yaml: revisions: {{{name}: '{commit}'}}"
            )


def _feature_revisions(detector: Detector) -> dict[str, str]:
    if detector.features:
        return revisions_of([detector.features.model])
    if detector.learns_with:
        return read_revisions(detector.learned)
    return required_revisions(detector.requirements(""))
