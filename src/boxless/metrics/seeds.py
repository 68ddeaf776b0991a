"""One table from the same table of several seeds."""

from collections.abc import Sequence

import pandas as pd


def over_seeds(tables: Sequence[pd.DataFrame], values: Sequence[str]) -> pd.DataFrame:
    """The same rows with each of `values` averaged, its sample deviation, and `seeds`.

    Rows go by position, since a class may be called "mean". `VALUE_std` is empty for one seed.
    """
    tables = [table.reset_index(drop=True) for table in tables]
    rows = pd.concat(tables).groupby(level=0)
    averaged = tables[0].assign(**{name: rows[name].mean() for name in values})
    return averaged.join(rows[list(values)].std().add_suffix("_std")).assign(seeds=len(tables))
