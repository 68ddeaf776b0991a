"""Where the workflow's files are, in a clone or in an installed package."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
WORKFLOW_ROOT = _PACKAGE.parents[1] if _PACKAGE.parent.name == "src" else _PACKAGE / "workflow"
DEFAULTS = WORKFLOW_ROOT / "config.yaml"
