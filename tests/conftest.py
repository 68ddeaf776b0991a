import gc
import subprocess
import sys
import zipfile

import pytest
import torch
from hypothesis import settings
from places import SHARED

from boxless.core.installation import WORKFLOW_ROOT

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")
torch.set_num_threads(1)
gc.set_threshold(100_000)  # as in a job: each full collection walks all of torch's modules


@pytest.fixture(scope="session")
def shared():
    """Sample data that is kept beside the repository, since it is not ours to distribute."""
    folder = SHARED
    if not folder.is_dir():
        pytest.skip("needs the sample data in ../shared")
    return folder


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """A folder that holds the unpacked wheel."""
    folder = tmp_path_factory.mktemp("site")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=WORKFLOW_ROOT, check=True)
    with zipfile.ZipFile(*folder.glob("*.whl")) as wheel:
        wheel.extractall(folder)
    return folder


def pytest_collection_modifyitems(items):
    """The long tests first, so that no worker ends with one while the others idle."""
    items.sort(key=lambda item: item.get_closest_marker("workflow") is None)
