"""Other people's pickles, opened through an allow-list so that a file cannot run code."""

import io
import pickle
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from boxless.core.errors import BoxlessError


def load_pickle(path: Path) -> Any:
    """Load plain containers, NumPy values and torch tensors, the last always onto the CPU."""
    with _opened(path) as file:
        return _DataUnpickler(file).load()


def load_pickled_array(path: Path) -> NDArray[Any]:
    """Load a .npy file, which may be a pickled array of objects."""
    with _opened(path) as file:
        if np.lib.format.read_magic(file) == (1, 0):
            *_, dtype = np.lib.format.read_array_header_1_0(file)
        else:
            *_, dtype = np.lib.format.read_array_header_2_0(file)
        if not dtype.hasobject:
            file.seek(0)
            return np.load(file, allow_pickle=False)
        array = _DataUnpickler(file).load()
        if not isinstance(array, np.ndarray):
            raise ValueError("it holds no array")
        return array


class _RefusedError(Exception):
    """This error holds the name of what a pickle asked for."""


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    try:
        with path.open("rb") as file:
            yield file
    except _RefusedError as error:
        raise BoxlessError(
            f"{path} asks for {error}, which is not allowed: a pickle may hold only plain "
            "containers, NumPy values and torch tensors, since anything else could run code."
        ) from None
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise BoxlessError(f"{path} is missing or damaged: {error}") from error


class _ListedUnpickler(pickle.Unpickler):
    allowed: ClassVar[Mapping[str, object]]

    def find_class(self, module: str, name: str) -> Any:
        # NumPy 2 moved numpy.core, and protocols up to 2 write Python 2's name for builtins.
        current = module.replace("numpy.core.", "numpy._core.").replace("__builtin__", "builtins")
        if f"{current}.{name}" not in self.allowed:
            raise _RefusedError(f"{module}.{name}")
        return self.allowed[f"{current}.{name}"]


class _StorageUnpickler(_ListedUnpickler):
    """This reads the header of a tensor's storage, as far as the name of its element type."""

    allowed: ClassVar[Mapping[str, object]] = {
        "torch.DoubleStorage": "float64",
        "torch.FloatStorage": "float32",
        "torch.HalfStorage": "float16",
        "torch.BFloat16Storage": "bfloat16",
        "torch.LongStorage": "int64",
        "torch.IntStorage": "int32",
        "torch.ShortStorage": "int16",
        "torch.CharStorage": "int8",
        "torch.ByteStorage": "uint8",
        "torch.BoolStorage": "bool",
    }

    def persistent_load(self, pid: Any) -> Any:
        return pid[1]


def _storage_from_bytes(stored: bytes) -> Any:
    """This stands in for torch's own function, which would unpickle `stored` with no list at all.

    The bytes are five pickles (magic number, protocol, platform, storage, keys), an 8-byte
    count and the values. The device that they name is ignored.
    """
    file = io.BytesIO(stored)
    element_type = [_StorageUnpickler(file).load() for _ in range(5)][3]
    if element_type not in _StorageUnpickler.allowed.values():
        raise ValueError("a tensor has no known element type")
    import torch

    dtype = getattr(torch, element_type)
    values = bytearray(stored[file.tell() + 8 :])
    return torch.frombuffer(values, dtype=dtype) if values else torch.empty(0, dtype=dtype)


def _tensor(storage: Any, offset: int, size: Any, stride: Any, *_autograd_state: object) -> Any:
    return storage.as_strided(size, stride, offset)


def _array_from_buffer(buffer: bytes, dtype: Any, shape: Any, order: Any, axes: Any = None) -> Any:
    values = np.frombuffer(buffer, dtype)
    if axes is not None:
        return values.reshape(shape).transpose(axes)
    return values.reshape(shape, order=order)


_PLAIN: tuple[Callable[..., object], ...] = (
    *(bool, int, float, complex, str, bytes, bytearray),
    *(list, tuple, dict, set, frozenset, OrderedDict, defaultdict),
)


class _DataUnpickler(_ListedUnpickler):
    allowed: ClassVar[Mapping[str, object]] = {
        **{f"{kind.__module__}.{kind.__name__}": kind for kind in _PLAIN},
        "_codecs.encode": lambda text, _encoding: text.encode("latin1"),  # bytes in protocol 2
        "numpy.dtype": np.dtype,
        # Only ever an argument. The class itself could be called to treat bytes as pointers.
        "numpy.ndarray": None,
        "numpy._core.multiarray._reconstruct": lambda *_: np.empty(0),  # its state follows
        "numpy._core.multiarray.scalar": np.float64().__reduce__()[0],
        "numpy._core.numeric._frombuffer": _array_from_buffer,
        "torch.storage._load_from_bytes": _storage_from_bytes,
        "torch._utils._rebuild_tensor_v2": _tensor,
        "torch._utils._rebuild_parameter": lambda tensor, *_autograd_state: tensor,
    }
