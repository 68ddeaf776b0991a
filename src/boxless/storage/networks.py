"""A trained network's folder: its weights, and what is needed to build it again."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import nn

from boxless.core.errors import BoxlessError
from boxless.storage.atomic import atomic_path
from boxless.storage.documents import read_document, write_document

FORMAT_VERSION = 1
BLUEPRINT, WEIGHTS = "settings.json", "weights.safetensors"


def save_network(network: nn.Module, blueprint: Mapping[str, Any], folder: Path) -> None:
    with atomic_path(folder) as partial:
        write_document(blueprint, partial / BLUEPRINT, FORMAT_VERSION)
        save_file(network.state_dict(), partial / WEIGHTS)


def read_blueprint(folder: Path) -> dict[str, Any]:
    return read_document(folder / BLUEPRINT, FORMAT_VERSION)


def load_weights(network: nn.Module, folder: Path) -> None:
    try:
        network.load_state_dict(load_file(folder / WEIGHTS))
    except (OSError, SafetensorError, RuntimeError) as error:
        raise BoxlessError(f"{folder / WEIGHTS} is missing or damaged: {error}") from error
    network.eval()
