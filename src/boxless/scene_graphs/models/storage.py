"""A model's folder: weights, vocabulary and the settings that prediction needs."""

import shutil
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from boxless.core.errors import BoxlessError
from boxless.core.hub import pinned, revisions_of
from boxless.core.requirements import Requirement, required_revisions
from boxless.detection.detector import Detector, ProposalSettings
from boxless.scene_graphs.models.network import RelationNetwork
from boxless.scene_graphs.settings import Blueprint
from boxless.storage.networks import (
    load_weights,
    read_network_settings,
    read_revisions,
    save_network,
)
from boxless.vocabulary import Vocabulary

FORMAT_VERSION = 2
LEARNED = "learned"  # the folder of what its detector learned, if that learns


class StoredModel(NamedTuple):
    model: RelationNetwork
    proposals: ProposalSettings  # the detector whose features the model understands


def save_model(model: RelationNetwork, proposals: ProposalSettings, folder: Path) -> None:
    settings = {
        "boxless": version("boxless"),
        "blueprint": model.blueprint.model_dump(mode="json"),
        "proposals": proposals.model_dump(mode="json"),
    }

    def add_files(partial: Path) -> None:
        model.vocabulary.write(partial / "vocabulary.json")
        if proposals.detector.learns_with:
            shutil.copytree(proposals.detector.learned, partial / LEARNED)

    revisions = required_revisions(requirements_with_features(proposals.detector, ""))
    save_network(model, settings, revisions, folder, FORMAT_VERSION, add_files)


def load_model(folder: Path) -> StoredModel:
    """Load the model onto the CPU, ready for inference."""
    settings = read_network_settings(folder, FORMAT_VERSION)
    try:
        # Only training needs these plug-ins, so a model opens without them.
        settings["blueprint"]["recipe"]["training"].pop("losses", None)
        # Every later format states this key.
        blueprint = Blueprint.model_validate({"trained_as_format_1": True} | settings["blueprint"])
        proposals = ProposalSettings.model_validate(settings["proposals"])
    except (ValidationError, KeyError) as error:
        raise BoxlessError(f"The settings of the model in {folder} are damaged: {error}") from None
    except BoxlessError as error:
        raise BoxlessError(f"The model in {folder} cannot be opened. {error}") from None
    model = blueprint.network(Vocabulary.read(folder / "vocabulary.json"))
    load_weights(model, folder)
    if proposals.detector.learns_with:
        proposals = proposals.with_learned(folder / LEARNED)
    return StoredModel(model, proposals)


def requirements_with_features(detector: Detector, setting: str) -> list[Requirement]:
    """List all that is needed to find and describe the boxes of a new picture."""
    features = detector.features.requirements(f"{setting}.features") if detector.features else []
    return [*detector.requirements(setting), *features]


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
