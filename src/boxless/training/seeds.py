"""One table from the same table of several seeds."""

from collections.abc import Sequence

import pandas as pd


def over_seeds(tables: Sequence[pd.DataFrame], values: Sequence[str]) -> pd.DataFrame:
    """The same rows with each of `values` averaged, its sample deviation, and `seeds`.

    All other columns are keys. `VALUE_std` is empty for one seed.
    """
    columns = list(tables[0].columns)
    keys = [column for column in columns if column not in values]
    rows = pd.concat(tables).groupby(keys, sort=False, dropna=False)
    spread = rows[list(values)].std().add_suffix("_std")
    merged = pd.concat([rows[list(values)].mean(), spread], axis=1).assign(seeds=rows.size())
    return merged.reset_index()[[*columns, *spread.columns, "seeds"]]
