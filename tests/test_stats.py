import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score

from helpers.stats import Estimate, interval, quadratic_kappa, spearman


def test_spearman_and_its_interval_agree_with_scipy():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 4, 60)
    y = x + rng.normal(size=60)
    ours = interval(spearman, x, y, n_resamples=4000, seed=0)
    peer = stats.bootstrap(
        (x, y), lambda a, b: stats.spearmanr(a, b)[0], paired=True, method="percentile", n_resamples=1000, rng=1
    )
    assert ours.value == pytest.approx(stats.spearmanr(x, y)[0])
    assert (ours.low, ours.high) == pytest.approx(peer.confidence_interval, abs=0.03)


def test_two_cases_give_no_interval():
    assert np.isnan(interval(np.mean, [1, 2], n_resamples=100, seed=0).low)


def test_an_estimate_formats_as_much_as_is_known():
    estimates = [Estimate(0.644, 0.51, 0.758), Estimate(0.644), Estimate(np.nan)]
    assert [f"{estimate:.2f}" for estimate in estimates] == ["0.64 (0.51 to 0.76)", "0.64", "–"]


def test_kappa_agrees_with_scikit_learn():
    true, predicted = np.random.default_rng(0).integers(4, size=(2, 50))
    assert quadratic_kappa(true, predicted) == pytest.approx(cohen_kappa_score(true, predicted, weights="quadratic"))
