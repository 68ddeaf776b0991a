import os

import pytest
from torch import nn

from boxless.storage.networks import save_network


@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o007, 0o660), (0o077, 0o600)])
def test_a_models_files_are_as_open_to_colleagues_as_the_umask_says(tmp_path, umask, mode):
    before = os.umask(umask)
    try:
        save_network(nn.Linear(1, 1), {}, {}, tmp_path / "model")
    finally:
        os.umask(before)
    assert [file.stat().st_mode & 0o777 for file in (tmp_path / "model").iterdir()] == [mode] * 2
