"""A job takes what its conda environment lacks from the one that started it, without a word."""

import tomllib

import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from boxless.core.installation import WORKFLOW_ROOT


def test_each_dependency_is_pinned_to_a_version_that_it_allows():
    project = tomllib.loads((WORKFLOW_ROOT / "pyproject.toml").read_text())["project"]
    environment = yaml.safe_load((WORKFLOW_ROOT / "envs/boxless.yaml").read_text())
    pins = dict(pin.split("==") for pin in environment["dependencies"][-1]["pip"])
    for needed in map(Requirement, project["dependencies"]):
        assert pins[canonicalize_name(needed.name)] in needed.specifier, needed
