"""This module reads the MATLAB files in which MSRC and PASCAL-Context keep their masks."""

import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from boxless.data.reading import parsing


def read_matrix(path: Path, name: str) -> NDArray[np.int64]:
    with parsing(path, "a MATLAB file", NotImplementedError, MatReadError, zlib.error):
        return loadmat(path)[name].astype(np.int64)
