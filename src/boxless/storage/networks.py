"""A trained network's folder: its weights, and what is needed to build it again."""

import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import nn

from boxless.core.errors import BoxlessError
from boxless.storage.atomic import atomic_path
from boxless.storage.documents import read_document, write_document

SETTINGS, WEIGHTS = "settings.json", "weights.safetensors"
REVISIONS = "revisions"  # in the settings


def save_network(
    network: nn.Module,
    settings: Mapping[str, Any],
    revisions: Mapping[str, str],
    folder: Path,
    version: int = 1,
    add_files: Callable[[Path], None] = lambda folder: None,
) -> None:
    """`revisions` are the commits of the hub models whose features the network reads."""
    stated = {REVISIONS: revisions} if revisions else {}
    with atomic_path(folder) as partial:
        write_document({**settings, **stated}, partial / SETTINGS, version)
        save_file(network.state_dict(), partial / WEIGHTS)
        shutil.copymode(partial / SETTINGS, partial / WEIGHTS)  # or only its owner could read it
        add_files(partial)


def read_network_settings(folder: Path, version: int = 1) -> dict[str, Any]:
    settings = read_document(folder / SETTINGS, version)
    return {key: value for key, value in settings.items() if key != REVISIONS}


def read_revisions(folder: Path, version: int = 1) -> dict[str, str]:
    """Read the commits of the hub models that it rests on. Older formats recorded none."""
    return dict(read_document(folder / SETTINGS, version).get(REVISIONS, {}))


def load_weights(network: nn.Module, folder: Path) -> None:
    """This leaves the network on the CPU, ready for inference."""
    path = folder / WEIGHTS
    try:
        network.load_state_dict(load_file(path))
    except (OSError, SafetensorError, RuntimeError) as error:
        raise BoxlessError(f"{path} is missing, damaged or another model's: {error}") from error
    network.eval()
