"""Video scene graphs from labels that have no boxes. docs/python-api.md describes these names."""

from typing import TYPE_CHECKING, Any

from boxless.core.errors import BoxlessError

if TYPE_CHECKING:
    from boxless.scene_graphs.prediction.predictor import Predictor

__all__ = ["BoxlessError", "Predictor"]


def __getattr__(name: str) -> Any:
    # On first use, since it brings torch and pandas, and planning a run must stay quick.
    if name == "Predictor":
        from boxless.scene_graphs.prediction.predictor import Predictor

        return Predictor
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
