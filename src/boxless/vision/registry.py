"""The detector back ends, by the name that `detectors.NAME.backend` gives."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, cast

from boxless.core.errors import BoxlessError, suggestion

if TYPE_CHECKING:
    from boxless.vision.detector import Backend

# Modules are named, not imported: each brings torch, and planning a run must stay quick.
BACKENDS = {
    "hub": "boxless.vision.detectors.hub",
    "imported": "boxless.vision.detectors.imported",
    "pixels": "boxless.vision.detectors.pixels",
    "vinvl": "boxless.vision.detectors.vinvl",
}


def backend(name: str) -> Backend:
    if name not in BACKENDS:
        raise BoxlessError(f"There is no detector back end '{name}'. {suggestion(name, BACKENDS)}")
    return cast("Backend", import_module(BACKENDS[name]))
