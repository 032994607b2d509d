"""Statistics that several chapters share. The case is the unit throughout."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy import stats


def per_case(rows: pd.DataFrame, values: Sequence[str], by: Sequence[str] = ()) -> pd.DataFrame:
    """Return one row for each case (and level of `by`): the mean of its `values`, and its first other cells."""
    keys = ["case_id", *by]
    how = {name: "mean" if name in values else "first" for name in rows if name not in keys}
    return rows.groupby(keys, as_index=False).agg(how)


def spearman(x: np.ndarray, y: np.ndarray, axis: int = -1) -> np.ndarray:
    """Return Spearman's rho along an axis, so that many resamples take one call. It is NaN where a side is constant."""
    ranks = [stats.rankdata(values, axis=axis) for values in (x, y)]
    a, b = (rank - rank.mean(axis, keepdims=True) for rank in ranks)
    with np.errstate(invalid="ignore"):
        return (a * b).sum(axis) / np.sqrt((a * a).sum(axis) * (b * b).sum(axis))


def interval(
    statistic: Callable[..., np.ndarray],
    *columns: pd.Series | np.ndarray,
    n_resamples: int,
    seed: int,
    paired: bool = True,
) -> dict[str, float]:
    """Return a statistic (`ours`) with its 95 % percentile bootstrap interval (`low`, `high`).

    Each column holds one value a case, and `statistic` takes the columns and an `axis`. Columns that are not `paired`
    are separate groups. Resamples on which the statistic is undefined are left out; under three cases give no interval.
    """
    arrays, rng = [np.asarray(column, float) for column in columns], np.random.default_rng(seed)
    fewest = min(map(len, arrays))
    ours = float(statistic(*arrays, axis=-1)) if fewest else np.nan
    if fewest < 3 or np.isnan(ours):
        return {"ours": ours, "low": np.nan, "high": np.nan}
    draws = [rng.integers(len(array), size=(n_resamples, len(array))) for array in arrays[: 1 if paired else None]]
    values = statistic(*(array[draws[0 if paired else at]] for at, array in enumerate(arrays)), axis=-1)
    low, high = np.nanpercentile(values, [2.5, 97.5])
    return {"ours": ours, "low": float(low), "high": float(high)}
