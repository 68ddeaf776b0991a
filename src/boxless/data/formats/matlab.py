"""The MATLAB files in which MSRC and PASCAL-Context keep their masks."""

import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from boxless.core.errors import BoxlessError


def read_matrix(path: Path, name: str) -> NDArray[np.int64]:
    try:
        return loadmat(path)[name].astype(np.int64)
    except (
        OSError,
        ValueError,
        LookupError,
        NotImplementedError,
        MatReadError,
        zlib.error,
    ) as error:
        raise BoxlessError(f"{path} is not a MATLAB file with '{name}': {error}") from error
