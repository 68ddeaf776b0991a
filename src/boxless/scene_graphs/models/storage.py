"""A model's folder: weights, vocabulary and the settings that prediction needs."""

from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from boxless.core.errors import BoxlessError
from boxless.data.vocabulary import Vocabulary
from boxless.scene_graphs.models.relation_model import Blueprint, RelationModel
from boxless.storage.atomic import atomic_path
from boxless.storage.documents import read_document, write_document
from boxless.vision.settings import ProposalSettings

FORMAT_VERSION = 2


class StoredModel(NamedTuple):
    model: RelationModel
    proposals: ProposalSettings  # the detector whose features the model understands


def save_model(model: RelationModel, proposals: ProposalSettings, folder: Path) -> None:
    settings = {
        "boxless": version("boxless"),
        "blueprint": model.blueprint.model_dump(mode="json"),
        "proposals": proposals.model_dump(mode="json"),
    }
    with atomic_path(folder) as partial:
        write_document(settings, partial / "settings.json", FORMAT_VERSION)
        model.vocabulary.write(partial / "vocabulary.json")
        save_file(model.state_dict(), partial / "weights.safetensors")


def load_model(folder: Path) -> StoredModel:
    """The model on the CPU, ready for inference."""
    settings = read_document(folder / "settings.json", FORMAT_VERSION)
    # Every later format states this key.
    blueprint = Blueprint.model_validate({"trained_as_format_1": True} | settings["blueprint"])
    model = RelationModel(blueprint, Vocabulary.read(folder / "vocabulary.json"))
    weights = folder / "weights.safetensors"
    try:
        model.load_state_dict(load_file(weights))
    except (OSError, SafetensorError, RuntimeError) as error:
        raise BoxlessError(f"{weights} is missing, damaged or another model's: {error}") from error
    return StoredModel(model.eval(), ProposalSettings.model_validate(settings["proposals"]))
