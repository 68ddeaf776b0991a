"""Scene graphs and object locations from labels that have no boxes. See docs/python-api.md."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from boxless.core.errors import BoxlessError

if TYPE_CHECKING:
    from boxless.core.components import Cost as Cost
    from boxless.core.requirements import RequiredFile as RequiredFile
    from boxless.core.requirements import RequiredModel as RequiredModel
    from boxless.data.format import DatasetFormat as DatasetFormat
    from boxless.data.reading import Label as Label
    from boxless.data.reading import Reading as Reading
    from boxless.localization.method import Method as Method
    from boxless.scene_graphs.models.network import RelationNetwork as RelationNetwork
    from boxless.scene_graphs.models.network import RelationOutput as RelationOutput
    from boxless.scene_graphs.prediction.predictor import Predictor as Predictor
    from boxless.scene_graphs.settings import RelationModel as RelationModel
    from boxless.vision.detector import Detections as Detections
    from boxless.vision.detector import Detector as Detector
    from boxless.vision.matcher import Matcher as Matcher

# Each is imported on first use, since some bring torch, and planning a run must stay quick.
_MODULES = {
    "core.components": ["Cost"],
    "core.requirements": ["RequiredFile", "RequiredModel"],
    "data.format": ["DatasetFormat"],
    "data.reading": ["Label", "Reading"],
    "localization.method": ["Method"],
    "scene_graphs.models.network": ["RelationNetwork", "RelationOutput"],
    "scene_graphs.prediction.predictor": ["Predictor"],
    "scene_graphs.settings": ["RelationModel"],
    "vision.detector": ["Detections", "Detector"],
    "vision.matcher": ["Matcher"],
}
__all__ = ["BoxlessError"]
__all__ += [name for names in _MODULES.values() for name in names]
__path__.append(str(Path(__file__).with_name("release_1")))  # the imports that its manual shows


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
