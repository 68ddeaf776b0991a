import pickle
import subprocess
import sys
from collections import OrderedDict, defaultdict
from pathlib import Path

import numpy as np
import pytest
import torch

from boxless.core.errors import BoxlessError
from boxless.storage.pickles import load_pickle, load_pickled_array


class Call:
    """Pickles as a call of `function`."""

    def __init__(self, function, *arguments):
        self.reduced = function, arguments

    def __reduce__(self):
        return self.reduced


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data.npy"


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_containers_and_numpy_values_come_back(path, protocol):
    content = {
        "plain": [1, 2.5, "é", b"\xff", None, (True,), {3}, frozenset({4}), 1j],
        "mappings": [OrderedDict(a=1), defaultdict(list, b=[2])],
        "scalars": [np.float32(0.5), np.int64(7), np.str_("cup"), np.bool_(True)],
        "empty": np.zeros((0, 4), np.float32),
        "fortran": np.arange(6).reshape(2, 3).T,
        "permuted": np.arange(24).reshape(2, 3, 4).transpose(1, 2, 0),
    }
    path.write_bytes(pickle.dumps(content, protocol))
    np.testing.assert_equal(load_pickle(path), content)


def test_numpy_1_names_are_read(path):
    stored = pickle.dumps([np.arange(3), np.float32(2)], 2)
    assert b"numpy._core" in stored
    path.write_bytes(stored.replace(b"numpy._core", b"numpy.core"))
    np.testing.assert_equal(load_pickle(path), [np.arange(3), 2])


@pytest.mark.parametrize(
    "tensor",
    [
        torch.arange(12.0).view(3, 4)[1:, ::2].T,
        torch.tensor(7),
        torch.tensor([0.5], dtype=torch.bfloat16),
        torch.tensor([True, False]),
        torch.empty(0, 4),
        torch.nn.Parameter(torch.ones(2)),
    ],
)
def test_tensors_come_back(path, tensor):
    path.write_bytes(pickle.dumps(tensor))
    torch.testing.assert_close(load_pickle(path), tensor.detach())


def test_a_tensor_saved_from_cuda_loads_on_the_cpu(path, monkeypatch):
    monkeypatch.setattr(torch.serialization, "location_tag", lambda storage: "cuda:0")
    path.write_bytes(pickle.dumps(torch.tensor([1.0, 2.0])))
    assert b"cuda:0" in path.read_bytes()
    torch.testing.assert_close(load_pickle(path), torch.tensor([1.0, 2.0]))


@pytest.mark.parametrize("hiding_place", ["nowhere", "a tensor's bytes", "an array"])
def test_a_call_is_refused_by_name_and_not_made(path, hiding_place):
    marker = path.with_name("ran")
    call, load = Call(open, str(marker), "w"), load_pickle
    if hiding_place == "an array":
        np.save(path, np.array([call], dtype=object))
        load = load_pickled_array
    elif hiding_place == "a tensor's bytes":
        path.write_bytes(pickle.dumps(Call(torch.storage._load_from_bytes, pickle.dumps(call))))
    else:
        path.write_bytes(pickle.dumps(call))
    with pytest.raises(BoxlessError, match=r"data\.npy asks for _?io\.open"):
        load(path)
    assert not marker.exists()


@pytest.mark.parametrize("value", [Path("a"), Call(np.load, "a.npy"), Call(torch.load, "a.pt")])
def test_the_list_is_of_names_not_of_packages(path, value):
    path.write_bytes(pickle.dumps(value))
    with pytest.raises(BoxlessError, match="not allowed"):
        load_pickle(path)


def test_arrays_of_objects_and_of_numbers_are_both_read(path):
    np.save(path, np.array([{"rect": np.ones(4), "conf": torch.tensor(0.5)}], dtype=object))
    assert load_pickled_array(path)[0]["conf"] == 0.5
    np.save(path, np.eye(2, dtype=np.float16))
    np.testing.assert_array_equal(
        load_pickled_array(path), np.eye(2, dtype=np.float16), strict=True
    )


@pytest.mark.parametrize("load", [load_pickle, load_pickled_array])
@pytest.mark.parametrize("content", [None, b"", b"<html>", pickle.dumps(np.ones(99))[:-40]])
def test_a_missing_or_damaged_file_is_named(path, load, content):
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(BoxlessError, match=r"data\.npy is missing or damaged"):
        load(path)


def test_torch_is_not_imported_without_a_tensor(path):
    path.write_bytes(pickle.dumps(np.ones(2)))
    code = (
        "import sys, pathlib, boxless.storage.pickles as p;"
        "p.load_pickle(pathlib.Path(sys.argv[1])); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code, path], text=True) == "False\n"
