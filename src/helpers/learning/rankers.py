"""The seven feature rankers of Rajab et al., as WEKA computes them, for an outcome of 0 or 1.

Features are the columns of a float array in which NaN is missing. A `nominal` one has unordered levels.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.special import entr

from helpers.vocabulary import RANKERS

NEIGHBOURS = 10  # WEKA's default for ReliefF
MOST_REFERENCES = 500  # cases whose neighbours ReliefF looks for; a larger cohort gives an evenly spaced sample


def rank_scores(values: np.ndarray, outcome: np.ndarray, nominal: np.ndarray) -> pd.DataFrame:
    """Return a row for each feature and a column for each ranker. A constant or empty feature scores 0."""
    tables = []
    for column, has_levels in zip(values.T, nominal, strict=True):
        known = ~np.isnan(column)
        seen, classes = column[known], outcome[known]
        edges = np.unique(seen)[:-1] if has_levels else np.array(mdl_cuts(seen, classes))
        cell = 2 * np.searchsorted(edges, seen) + classes
        tables.append(np.bincount(cell, minlength=2 * len(edges) + 2).reshape(-1, 2))
    scores = count_scores(tables, np.bincount(outcome, minlength=2))
    scores["relieff"] = relieff(values, outcome, nominal)
    scores["variable_analysis"] = variable_analysis(scores)
    return scores[list(RANKERS)]


def count_scores(tables: Sequence[np.ndarray], class_sizes: np.ndarray) -> pd.DataFrame:
    """Return the five rankers that need only counts. Each table is one feature's levels × classes.

    The cases that a table lacks of `class_sizes` are missing, and are spread over its levels by the levels' sizes.
    All features are scored at once, because a nested protocol ranks thousands of times.
    """
    counts = np.zeros((len(tables), max(map(len, tables)), len(class_sizes)))
    for padded, table in zip(counts, tables, strict=True):
        padded[: len(table)] = table
    level_shares = _ratio(counts.sum(2, keepdims=True), counts.sum((1, 2), keepdims=True))
    joint = (counts + level_shares * (class_sizes - counts.sum(1, keepdims=True))) / class_sizes.sum()
    levels, classes = joint.sum(2), joint.sum(1)
    expected = levels[:, :, None] * classes[:, None, :]
    squares = ((joint - expected) ** 2).round(20)  # rounding error must not rank features that tell nothing
    gain = (_bits(levels) + _bits(classes) - _bits(joint.reshape(len(joint), -1))).round(12).clip(0)
    return pd.DataFrame(
        {
            "chi_square": class_sizes.sum() * _ratio(squares, expected).sum((1, 2)),
            "information_gain": gain,
            "gain_ratio": _ratio(gain, _bits(levels)),
            "symmetrical_uncertainty": _ratio(2 * gain, _bits(levels) + _bits(classes)),
            "least_loss": squares.sum((1, 2)),
        }
    )


def variable_analysis(scores: pd.DataFrame) -> np.ndarray:
    """Return the length of each feature's chi-square and information gain, each as a share of the largest."""
    pair = scores[["chi_square", "information_gain"]].to_numpy()
    return np.linalg.norm(_ratio(pair, pair.max(axis=0)), axis=1)


def contributions(scores: pd.DataFrame, *, as_published: bool = False) -> pd.DataFrame:
    """Return each feature's share, in percent, of each ranker's min–max scaled scores. Their sum orders the features.

    `as_published` rounds as the paper's Fig. 4 did, which ties many features.
    """
    values = scores.to_numpy()
    scaled = _ratio(values - values.min(axis=0), np.ptp(values, axis=0))
    totals = scaled.sum(axis=0)
    shares = (100 * _ratio(scaled, totals.round(2))).round() if as_published else 100 * _ratio(scaled, totals)
    return pd.DataFrame(shares, scores.index, scores.columns)


def best_first(values: np.ndarray, outcome: np.ndarray, nominal: np.ndarray) -> np.ndarray:
    """Return the positions of the features, from the largest summed contribution to the smallest."""
    return np.argsort(-contributions(rank_scores(values, outcome, nominal)).to_numpy().sum(axis=1), kind="stable")


def mdl_cuts(values: np.ndarray, outcome: np.ndarray) -> list[float]:
    """Return the cuts that Fayyad and Irani's rule accepts for a feature with no missing value, in order.

    Like WEKA's rankers, it charges for the number of possible cuts, not the number of cases.
    """
    order = np.argsort(values, kind="stable")
    values, outcome = values[order], outcome[order]
    ends = np.flatnonzero(np.diff(values) > 0) + 1
    if not len(ends):
        return []
    n, running = len(values), np.cumsum(np.eye(2)[outcome], axis=0)
    left, right = running[ends - 1], running[-1] - running[ends - 1]
    left_bits, right_bits = _bits(left / ends[:, None]), _bits(right / (n - ends[:, None]))
    remaining = (ends * left_bits + (n - ends) * right_bits) / n
    best = remaining.argmin()
    bits = np.array([_bits(running[-1] / n), left_bits[best], right_bits[best]])
    present = np.count_nonzero([running[-1], left[best], right[best]], axis=1)
    cost = np.log2(len(ends)) + np.log2(3.0 ** present[0] - 2) - (present * bits) @ [1, -1, -1]
    if bits[0] - remaining[best] <= max(cost / n, 0):
        return []
    end = ends[best]
    cut = float(values[end - 1] + values[end]) / 2
    return [*mdl_cuts(values[:end], outcome[:end]), cut, *mdl_cuts(values[end:], outcome[end:])]


def relieff(values: np.ndarray, outcome: np.ndarray, nominal: np.ndarray) -> np.ndarray:
    """Return how much more each feature differs between near cases of different classes than of the same class.

    Cases that tie for the last place among the neighbours share it, so the order of the rows does not matter.
    """
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    scaled = np.where(np.isnan(values), np.nan, _ratio(values - low, high - low))
    n_levels = 1 + (np.diff(np.sort(values, axis=0), axis=0) > 0).sum(axis=0)
    # What a case differs by from one whose value is missing: by chance for levels, and at worst for numbers.
    from_missing = np.where(nominal, 1 - 1 / n_levels, np.nan_to_num(np.maximum(scaled, 1 - scaled), nan=1))
    references = np.unique(np.linspace(0, len(values) - 1, MOST_REFERENCES).round().astype(int))

    def gaps(one: np.ndarray, other: np.ndarray, at: int) -> np.ndarray:
        """Return how much the cases `one` and `other`, which broadcast, differ in one feature."""
        gap = np.abs(scaled[one, at] - scaled[other, at])
        if nominal[at]:
            np.ceil(gap, out=gap)
        for missing, against in ((one, other), (other, one)):
            np.copyto(gap, from_missing[against, at], where=np.isnan(scaled[missing, at]))
        return gap

    complete = ~np.isnan(values).any(axis=0)
    numbers, levels = (np.ascontiguousarray(scaled[:, complete & kind]) for kind in (~nominal, nominal))
    distance = cdist(numbers[references], numbers, "cityblock")
    if levels.size:
        distance += cdist(levels[references], levels, "hamming") * levels.shape[1]
    for at in np.flatnonzero(~complete).tolist():
        distance += gaps(references[:, None], np.arange(len(values)), at)
    distance = distance.round(9)
    distance[np.arange(len(references)), references] = np.inf
    same = outcome[references, None] == outcome
    signed = _nearest(np.where(same, np.inf, distance)) - _nearest(np.where(same, distance, np.inf))
    row, neighbour = np.nonzero(signed)
    weights = [(signed[row, neighbour] * gaps(references[row], neighbour, at)).sum() for at in range(len(nominal))]
    return np.where(n_levels > 1, np.array(weights) / len(references), 0)


def _nearest(distance: np.ndarray) -> np.ndarray:
    """Return weights that sum to 1 over each row's nearest finite distances."""
    k = min(NEIGHBOURS, distance.shape[1])
    last = np.partition(distance, k - 1, axis=1)[:, k - 1 : k]
    nearer, tied = distance < last, (distance == last) & np.isfinite(distance)
    weights = nearer + tied * _ratio(k - nearer.sum(1, keepdims=True), tied.sum(1, keepdims=True))
    return _ratio(weights, weights.sum(1, keepdims=True))


def _bits(shares: np.ndarray) -> np.ndarray:
    return entr(shares).sum(axis=-1) / np.log(2)


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """Divide, giving 0 where the divisor is 0."""
    return np.divide(top, bottom, out=np.zeros(np.broadcast(top, bottom).shape), where=bottom > 0)
