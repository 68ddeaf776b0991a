from pathlib import Path

import pytest
import torch
from hypothesis import settings

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")
torch.set_num_threads(1)


@pytest.fixture(scope="session")
def shared():
    """Sample data that is kept beside the repository, since it is not ours to distribute."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the sample data in ../shared")
    return folder


def pytest_collection_modifyitems(items):
    """The long tests first, so that no worker ends with one while the others idle."""
    items.sort(key=lambda item: item.get_closest_marker("workflow") is None)
