"""What repeated random splits of one cohort need, beyond scikit-learn."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from helpers.stats import Estimate


def undersample(rows: np.ndarray, outcome: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return some of `rows`, with the commoner of the outcomes 0 and 1 drawn down to the size of the other."""
    groups = [rng.permutation(rows[outcome[rows] == value]) for value in (0, 1)]
    return np.sort(np.concatenate([group[: min(map(len, groups))] for group in groups]))


def six_metrics(outcome: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    """Score predictions of 0 and 1, where both occur in `outcome`. Precision is 0 if nothing is called 1.

    scikit-learn gives the same values, but takes longer to check its input than these models take to fit.
    """
    tn, fp, fn, tp = np.bincount(2 * outcome + predicted, minlength=4).tolist()
    sensitivity, specificity = tp / (tp + fn), tn / (tn + fp)
    return {
        "balanced_accuracy": (sensitivity + specificity) / 2,
        "accuracy": (tp + tn) / len(outcome),
        "f1": 2 * tp / (2 * tp + fp + fn),
        "precision": tp / max(tp + fp, 1),
        "sensitivity": sensitivity,
        "specificity": specificity,
    }


def mean_of_splits(scores: ArrayLike, test_share: float) -> Estimate:
    """Return the mean over random splits of a score from 0 to 1, with its interval.

    The splits share their cases, so more of them cannot make the interval vanish: this is Nadeau and Bengio's
    corrected t interval. With a `test_share` of 0 it is the usual one, for independent repeats.
    """
    values = np.asarray(scores, float)
    error = np.sqrt(values.var(ddof=1) * (1 / len(values) + test_share / (1 - test_share)))
    mean, half = float(values.mean()), float(stats.t.ppf(0.975, len(values) - 1) * error)
    return Estimate(mean, max(mean - half, 0.0), min(mean + half, 1.0))


def standardised(values: np.ndarray, train: np.ndarray) -> np.ndarray:
    """Return every row of `values` with gaps filled by the `train` rows' medians, as z-scores of those rows.

    It is scikit-learn's `SimpleImputer` and `StandardScaler` in one fast step. An empty or constant feature is 0.
    """
    gaps = np.isnan(values)
    filled = values.copy()
    for at in np.flatnonzero(gaps.any(axis=0)):
        seen = values[train, at][~gaps[train, at]]
        filled[gaps[:, at], at] = np.median(seen) if len(seen) else 0
    varies = np.ptp(filled[train], axis=0) > 0
    return np.where(varies, (filled - filled[train].mean(axis=0)) / np.where(varies, filled[train].std(axis=0), 1), 0)
