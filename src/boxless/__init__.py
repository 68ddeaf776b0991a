"""Scene graphs and object locations from labels that have no boxes. See docs/python-api.md."""

import re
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
    from boxless.data.vocabulary import Vocabulary as Vocabulary
    from boxless.localization.method import LabelledImages as LabelledImages
    from boxless.localization.method import Method as Method
    from boxless.scene_graphs.models.batch import PairBatch as PairBatch
    from boxless.scene_graphs.models.network import RelationNetwork as RelationNetwork
    from boxless.scene_graphs.models.network import RelationOutput as RelationOutput
    from boxless.scene_graphs.prediction.predictor import Predictor as Predictor
    from boxless.scene_graphs.settings import Blueprint as Blueprint
    from boxless.scene_graphs.settings import RelationModel as RelationModel
    from boxless.vision.detector import Detections as Detections
    from boxless.vision.detector import Detector as Detector
    from boxless.vision.detector import Picture as Picture
    from boxless.vision.matcher import LabelledFrames as LabelledFrames
    from boxless.vision.matcher import Matcher as Matcher

# Each is imported on first use, since some bring torch, and planning a run must stay quick.
_IMPORTS = re.findall(r"from (\S+) import (\w+) as", Path(__file__).read_text(encoding="utf-8"))
_MODULES = {name: module for module, name in _IMPORTS}
__all__ = ["BoxlessError"]
__all__ += list(_MODULES)
__path__.append(str(Path(__file__).with_name("release_1")))  # the imports that its manual shows


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return getattr(import_module(_MODULES[name]), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
