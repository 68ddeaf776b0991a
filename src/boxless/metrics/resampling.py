"""A figure is computed again on test videos that are drawn with replacement: a bootstrap.

The draws depend on the list of videos alone, so any two experiments' resamples are paired.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import scipy  # it loads a submodule on first use, so planning a run does not wait

from boxless.core.boxes import Flags, Floats

DRAWS, DRAWS_AT_ONCE = 1000, 100

Resampled = dict[str, Any]  # the columns of RESAMPLES that `figure` and `affinity` leave


def resampled_ratio(rows: pd.DataFrame, videos: Iterable[str]) -> Resampled:
    """Resample the mean, over each `kind`, of its `hits` over its `count`, in percent.

    Each row also has a `video`, which is among `videos`.
    """
    names = pd.Index(videos).unique().sort_values()
    kinds, columns = rows["kind"].factorize()[0], names.get_indexer(pd.Index(rows["video"]))
    hits, counts = (_sums(rows[n], kinds, columns, len(names)) for n in ("hits", "count"))
    return _resampled(lambda drawn: hits @ drawn, counts)


def resampled_ap(rankings: Iterable[tuple[Flags, Floats]], videos: "pd.Series[str]") -> Resampled:
    """Resample the mean average precision of `rankings`, in percent.

    A ranking has each frame's truth and score, and `videos` each frame's video. Only the scores of
    true frames matter, so the frames between two of those are counted once for all draws.
    """
    columns, names = videos.factorize(sort=True)
    ladders = []
    for holds, scores in rankings:
        rungs = np.unique(-scores[holds])
        rung = rungs.searchsorted(-scores)
        counted = holds, rung < len(rungs)
        ladders.append([_sums(1, rung[each], columns[each], len(names)) for each in counted])

    def summed_precisions(drawn: Floats) -> Floats:
        sums = []
        for true, listed in ladders:
            gained, so_far = true @ drawn, (listed @ drawn).cumsum(axis=0)
            sums.append((gained * gained.cumsum(axis=0) / so_far.clip(min=1)).sum(axis=0))
        return np.array(sums)

    truths = np.array([true.sum(axis=0) for true, _ in ladders])
    return _resampled(summed_precisions, scipy.sparse.csr_array(truths))


def _sums(values: Any, rows: Any, columns: Any, videos: int) -> Any:
    """Add up the values in a sparse matrix [rows, videos]."""
    values = np.broadcast_to(np.asarray(values, np.float32), len(rows))
    return scipy.sparse.csr_array((values, (rows, columns)), shape=(rows.max() + 1, videos))


def _resampled(hits_of: Callable[[Floats], Floats], counts: Any) -> Resampled:
    """`hits_of` turns draws [videos, D] into hits [kinds, D]. `counts` is [kinds, videos].

    A kind that a draw lacks is left out of its mean, and a draw that lacks all gives NaN.
    """
    figures = []
    with np.errstate(invalid="ignore"):
        for drawn in _draws(counts.shape[1]):
            totals = counts @ drawn
            figures += list(100 * np.nansum(hits_of(drawn) / totals, 0) / (totals > 0).sum(0))
    weights = counts.T @ (1 / counts.sum(axis=1))
    return {
        "value": float(figures[0]),
        "resampled": np.array(figures[1:], np.float32),
        "videos": np.count_nonzero(weights),
        "effective_videos": float(weights.sum() ** 2 / (weights**2).sum()),
    }


def _draws(videos: int) -> Iterator[Floats]:
    """Yield how often each video counts [videos, D]: first once each, and then as drawn."""
    yield np.ones((videos, 1))
    random = np.random.RandomState(0)  # its numbers stay the same in every version of NumPy
    for _ in range(DRAWS // DRAWS_AT_ONCE):
        picks = random.randint(videos, size=(videos, DRAWS_AT_ONCE))
        cells = picks * DRAWS_AT_ONCE + np.arange(DRAWS_AT_ONCE)
        counts = np.bincount(cells.ravel(), minlength=picks.size)
        yield counts.reshape(picks.shape).astype(np.float32)
