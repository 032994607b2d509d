import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import mutual_info_score

from helpers import shipped
from helpers.learning.rankers import best_first, contributions, count_scores, mdl_cuts, rank_scores, variable_analysis
from helpers.study.claims import all_claims
from helpers.study.datasets import rajab2023
from helpers.vocabulary import RANKERS


def mixed_features():
    """A shifted measurement, noise, a stage, a measurement that needs two cuts, and a binary; 8 % are missing."""
    rng, n = np.random.default_rng(0), 60
    y = (np.arange(n) % 3 == 0).astype(int)
    columns = [
        rng.normal(2 * y, 1),
        rng.normal(0, 1, n),
        rng.integers(0, 3, n) + y * rng.integers(0, 2, n),
        np.where(y, rng.normal(0, 0.3, n), rng.choice([-2, 2], n) + rng.normal(0, 0.5, n)),
        rng.integers(0, 2, n),
    ]
    x = np.transpose(columns).round(3)
    x[rng.random(x.shape) < 0.08] = np.nan
    return x, y, np.array([False, False, True, False, True])


@pytest.mark.parametrize(
    ("ranker", "decimals", "expected"),
    [
        ("chi_square", 6, [27.492484, 0, 13.545882, 48.6, 0]),
        ("information_gain", 6, [0.368007, 0, 0.173409, 0.659948, 0]),
        ("gain_ratio", 4, [0.3711, 0, 0.093, 0.4221, 0]),
        ("symmetrical_uncertainty", 3, [0.385, 0, 0.125, 0.532, 0]),
        ("relieff", 5, [0.15391, -0.00426, 0.1825, 0.13622, -0.01083]),
    ],
)
def test_scores_are_those_that_weka_3_6_14_prints(ranker, decimals, expected):
    assert rank_scores(*mixed_features())[ranker].tolist() == pytest.approx(expected, abs=0.5 * 10**-decimals)


@pytest.mark.parametrize("seed", range(5))
def test_complete_counts_agree_with_scipy_and_scikit_learn(seed):
    table = np.random.default_rng(seed).integers(1, 30, (2 + seed, 2))
    found = count_scores([table], table.sum(axis=0)).iloc[0]
    assert found["chi_square"] == pytest.approx(stats.chi2_contingency(table, correction=False).statistic)
    assert found["information_gain"] == pytest.approx(mutual_info_score(None, None, contingency=table) / np.log(2))


def test_a_measurement_is_cut_only_where_that_pays():
    values = np.arange(60.0)
    assert mdl_cuts(values, ((values >= 20) & (values < 45)).astype(int)) == [19.5, 44.5]
    assert mdl_cuts(values, np.arange(60) % 2) == []


@pytest.mark.parametrize("seed", range(3))
def test_neither_the_order_of_rows_nor_a_unit_changes_a_score(seed):
    rng = np.random.default_rng(seed)
    x, y, nominal = rng.integers(3, size=(50, 4)).astype(float), rng.integers(2, size=50), np.arange(4) < 3
    order = rng.permutation(50)
    pd.testing.assert_frame_equal(rank_scores(x, y, nominal), rank_scores(1000 * x[order] + 7, y[order], nominal))


@pytest.mark.filterwarnings("error")
def test_a_planted_feature_leads_and_empty_or_constant_ones_score_zero():
    rng = np.random.default_rng(0)
    x, nominal = rng.normal(size=(700, 12)), np.zeros(12, bool)
    x[:, 0], x[:, 1] = np.nan, 3
    y = (x[:, 7] + rng.normal(size=700) > 0).astype(int)
    scores = rank_scores(x, y, nominal)
    assert set(scores.idxmax()) == {7} and best_first(x, y, nominal)[0] == 7
    assert not scores[:2].any(axis=None)


def test_relieff_sees_a_pair_that_matters_only_together():
    x = np.random.default_rng(0).integers(2, size=(200, 6))
    scores = rank_scores(x.astype(float), x[:, 1] ^ x[:, 4], np.ones(6, bool))
    assert set(scores["relieff"].nlargest(2).index) == {1, 4}


def test_the_published_counts_give_braak_stage_the_authors_scores():
    counts = pd.read_csv(shipped.ROOT / "data/rajab2023/fig2_counts.csv").query("feature == 'BraakStage'")
    found = count_scores([counts[["dementia", "no_dementia"]].to_numpy()], np.array([107, 70])).iloc[0]
    assert found.tolist() == pytest.approx([38.2966, 0.191244, 0.076072, 0.10984, 0.0123847], rel=1e-5)


@pytest.fixture
def published(mirror):
    return rajab2023.table(lambda dataset, name: mirror / dataset / name).groupby("feature")


def test_five_rankers_match_the_authors_on_26_features(published):
    parts = [part for _, part in published if part["as_scored"].all()]
    ours = count_scores([part[["dementia", "no_dementia"]].to_numpy() for part in parts], np.array([107, 70]))
    assert len(ours) == 26
    for ranker, unit in zip(ours, (1e-4, 1e-6, 1e-6, 1e-6, 1e-7), strict=True):
        assert ours[ranker].tolist() == pytest.approx([part[ranker].iloc[0] for part in parts], abs=unit)


def test_the_authors_scores_give_their_variable_analysis_and_all_36_bars(published):
    scores = published[list(RANKERS)].first()
    assert variable_analysis(scores) == pytest.approx(scores["variable_analysis"], abs=1e-5)
    bars = [all_claims()[f"rajab.contribution.{name.replace(' ', '_')}"].value for name in scores.index]
    assert len(bars) == 36 and contributions(scores, as_published=True).sum(axis=1).tolist() == bars
