"""Statistics that several chapters share. The case is the unit throughout."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats


class Estimate(NamedTuple):
    """A value with its 95 % interval. `f"{estimate:.2f}"` gives `0.64 (0.51 to 0.76)`, less what is not known."""

    value: float
    low: float = np.nan
    high: float = np.nan

    def __format__(self, spec: str) -> str:
        spec = spec or ".3g"
        if np.isnan(self.value):
            return "–"
        if np.isnan(self.low):
            return f"{self.value:{spec}}"
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})"


def estimate_table(
    estimates: Mapping[Any, Estimate], key: str, value: str, low: str = "low", high: str = "high"
) -> pd.DataFrame:
    """Return a row for each named estimate. The other arguments name the four columns."""
    return pd.DataFrame([(name, *estimate) for name, estimate in estimates.items()], columns=[key, value, low, high])


def per_case(rows: pd.DataFrame, values: Sequence[str], by: Sequence[str] = ()) -> pd.DataFrame:
    """Return one row for each case (and level of `by`): the mean of its `values`, and its first other cells."""
    keys = ["case_id", *by]
    how = {name: "mean" if name in values else "first" for name in rows if name not in keys}
    return rows.groupby(keys, as_index=False).agg(how)


def with_enough_cases(rows: pd.DataFrame, *, by: str, least: int) -> pd.DataFrame:
    """Return the rows of those groups in `by` that have at least `least` cases."""
    sizes = rows.groupby(by)["case_id"].nunique()
    return rows[rows[by].isin(sizes.index[sizes >= least])]


def interval(
    statistic: Callable[..., np.ndarray],
    *columns: pd.Series | np.ndarray,
    n_resamples: int,
    seed: int,
    paired: bool = True,
) -> Estimate:
    """Return a statistic with its percentile bootstrap interval.

    Each column holds one value a case, and `statistic` takes the columns and an `axis`. Columns that are not `paired`
    are separate groups. Resamples on which the statistic is undefined are left out; under three cases give no interval.
    """
    arrays, rng = [np.asarray(column, float) for column in columns], np.random.default_rng(seed)
    fewest = min(map(len, arrays))
    value = float(statistic(*arrays, axis=-1)) if fewest else np.nan
    if fewest < 3 or np.isnan(value):
        return Estimate(value)
    if paired:
        drawn = rng.integers(fewest, size=(n_resamples, fewest))
        resamples = [array[drawn] for array in arrays]
    else:
        resamples = [array[rng.integers(len(array), size=(n_resamples, len(array)))] for array in arrays]
    low, high = np.nanpercentile(statistic(*resamples, axis=-1), [2.5, 97.5])
    return Estimate(value, float(low), float(high))


def proportion(is_true: pd.Series | np.ndarray) -> Estimate:
    """Return the share of true values, with its Wilson interval."""
    low, high = stats.binomtest(int(is_true.sum()), len(is_true)).proportion_ci(method="wilson")
    return Estimate(is_true.mean(), low, high)


def mean_of_estimates(estimates: Iterable[Estimate]) -> Estimate:
    """Return the mean of independent estimates, whose margins add in quadrature."""
    values, lows, highs = np.array(list(estimates)).T
    below, above = np.linalg.norm(values - lows) / len(values), np.linalg.norm(highs - values) / len(values)
    return Estimate(values.mean(), values.mean() - below, values.mean() + above)


def permutation_p(does_as_well: np.ndarray) -> float:
    """Return the p-value of a permutation test, given whether each shuffle did as well as the real labels."""
    return (1 + does_as_well.sum()) / (1 + len(does_as_well))


# Statistics for `interval`. They work along an axis, so that all resamples take one call.


def spearman(x: np.ndarray, y: np.ndarray, axis: int = -1) -> np.ndarray:
    """Return Spearman's rho. It is NaN where a side is constant."""
    ranks = [stats.rankdata(values, axis=axis) for values in (x, y)]
    a, b = (rank - rank.mean(axis, keepdims=True) for rank in ranks)
    with np.errstate(invalid="ignore"):
        return (a * b).sum(axis) / np.sqrt((a * a).sum(axis) * (b * b).sum(axis))


def quadratic_kappa(true: np.ndarray, predicted: np.ndarray, axis: int = -1) -> np.ndarray:
    """Return Cohen's kappa with quadratic weights."""
    by_chance = true.var(axis) + predicted.var(axis) + (true.mean(axis) - predicted.mean(axis)) ** 2
    return 1 - ((true - predicted) ** 2).mean(axis) / np.where(by_chance > 0, by_chance, np.nan)


def difference_of_means(a: np.ndarray, b: np.ndarray, axis: int = -1) -> np.ndarray:
    return a.mean(axis) - b.mean(axis)


def ratio_of_means(a: np.ndarray, b: np.ndarray, axis: int = -1) -> np.ndarray:
    return a.mean(axis) / b.mean(axis)


def ratio_of_medians(a: np.ndarray, b: np.ndarray, axis: int = -1) -> np.ndarray:
    return np.median(a, axis) / np.median(b, axis)


def mean_recall(confusions: np.ndarray) -> np.ndarray:
    """Return the mean, over the true classes present, of the share labelled rightly. Takes (..., classes, classes)."""
    totals = confusions.sum(axis=-1)
    return np.nanmean(np.diagonal(confusions, axis1=-2, axis2=-1) / np.where(totals > 0, totals, np.nan), axis=-1)
