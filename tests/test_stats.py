import numpy as np
import pytest
from scipy import stats

from helpers.stats import interval, spearman


def test_spearman_and_its_interval_agree_with_scipy():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 4, 60)
    y = x + rng.normal(size=60)
    ours = interval(spearman, x, y, n_resamples=4000, seed=0)
    peer = stats.bootstrap(
        (x, y), lambda a, b: stats.spearmanr(a, b)[0], paired=True, method="percentile", n_resamples=1000, rng=1
    )
    assert ours["ours"] == pytest.approx(stats.spearmanr(x, y)[0])
    assert (ours["low"], ours["high"]) == pytest.approx(peer.confidence_interval, abs=0.03)


def test_two_cases_give_no_interval():
    assert np.isnan(interval(np.mean, [1, 2], n_resamples=100, seed=0)["low"])
