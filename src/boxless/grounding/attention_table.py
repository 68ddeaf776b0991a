"""The fused attention maps, kept at a byte a cell so that they can be drawn later."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from boxless.core.boxes import Floats
from boxless.storage.parquet import Table
from boxless.tables import LABEL_KEY, WEAK_LABELS

# One row for each weak label's object, and one for its subject if that was grounded too.
ATTENTION = Table(
    "attention",
    {
        **{name: WEAK_LABELS.types[name] for name in LABEL_KEY},
        "role": pa.string(),  # object or subject
        "prompt": pa.string(),
        "reliability": pa.float32(),
        "map_height": pa.int32(),
        "map_width": pa.int32(),
        "map_cells": pa.binary(),  # row after row; 255 stands for 1
    },
)


def map_columns(fused: Floats) -> dict[str, Any]:
    """Return the columns of ATTENTION that hold a map [h, w] of values in [0, 1]."""
    height, width = fused.shape
    cells = np.round(fused * 255).astype(np.uint8).tobytes()
    return {"map_height": height, "map_width": width, "map_cells": cells}


def attention_map(row: "Mapping[Any, Any] | pd.Series[Any]") -> Floats:
    """Return the map [h, w] in [0, 1] of a row of ATTENTION. It spans the whole picture."""
    cells = np.frombuffer(row["map_cells"], np.uint8)
    return cells.reshape(row["map_height"], row["map_width"]) / np.float32(255)
