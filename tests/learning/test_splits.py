import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from helpers.learning.splits import mean_of_splits, six_metrics, standardised, undersample


@pytest.mark.parametrize("share_called", [0, 0.3, 1])
def test_the_six_metrics_are_scikit_learns(share_called):
    rng = np.random.default_rng(0)
    truth, called = rng.integers(2, size=40), (rng.random(40) < share_called).astype(int)
    assert list(six_metrics(truth, called).values()) == pytest.approx(
        [
            metrics.balanced_accuracy_score(truth, called),
            metrics.accuracy_score(truth, called),
            metrics.f1_score(truth, called),
            metrics.precision_score(truth, called, zero_division=0),
            metrics.recall_score(truth, called),
            metrics.recall_score(truth, called, pos_label=0),
        ]
    )


def test_filling_and_scaling_learn_from_the_training_rows_alone():
    rng, train = np.random.default_rng(0), np.arange(20)
    values = np.where(rng.random((30, 4)) < 0.2, np.nan, rng.normal(5, 3, (30, 4)))
    values[20:] *= 100
    peer = make_pipeline(SimpleImputer(strategy="median"), StandardScaler()).fit(values[train])
    assert standardised(values, train) == pytest.approx(peer.transform(values))
    values[train, 0], values[train, 1] = np.nan, 0.1
    assert not standardised(values, train)[:, :2].any()


def test_balancing_keeps_the_rarer_outcome_whole_and_adds_no_row():
    outcome, rows = (np.arange(50) % 5 == 0).astype(int), np.arange(10, 50)
    kept = undersample(rows, outcome, np.random.default_rng(0))
    assert np.bincount(outcome[kept]).tolist() == [8, 8] and len(set(kept) & set(rows)) == 16


def test_more_splits_of_one_cohort_do_not_shrink_the_interval_to_nothing():
    scores = np.random.default_rng(0).normal(0.7, 0.05, 10_000)
    assert mean_of_splits(scores, 0.3).high == pytest.approx(0.7 + 1.96 * 0.05 * np.sqrt(3 / 7), abs=0.002)
    assert mean_of_splits(scores[:9], 0).low == pytest.approx(
        stats.ttest_1samp(scores[:9], 0).confidence_interval().low
    )
