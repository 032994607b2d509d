import numpy as np
import pandas as pd
import pytest
from scipy import stats

from helpers.stats import batch_decides, interval, spearman, strata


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


def test_regions_and_antibodies_are_split_with_the_largest_first():
    rows = pd.DataFrame(
        {"case_id": list("abcd"), "brain_region": ["frontal", "motor", "motor", None], "antibody": "AT8"}
    )
    assert {name: len(part) for name, part in strata(rows).items()} == {"motor": 2, "frontal": 1, "not stated": 1}
    assert next(iter(strata(rows))) == "motor"


@pytest.mark.parametrize(
    ("batches", "expected"), [("1122", True), ("1212", False), ("1111", False), ([None] * 4, False)]
)
def test_batch_decides_diagnosis_only_if_no_batch_holds_two(batches, expected):
    assert batch_decides(pd.DataFrame({"diagnosis": list("aabb"), "batch": list(batches)})) is expected
