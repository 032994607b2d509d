import numpy as np
import pytest

from helpers.simulate import donors, tau_scores


def test_tau_scores_have_the_papers_layout_and_follow_their_assumptions():
    cases = tau_scores.draw_cases(tau_scores.Settings())
    scores, typical = cases.iloc[:, 2:], tau_scores.typical_grades()
    assert cases["diagnosis"].value_counts().to_dict() == {"PSP": 1020, "CBD": 199}
    assert scores.shape[1] == 32 and set(np.unique(scores)) == {0, 1, 2, 3}
    assert (scores.groupby(cases["diagnosis"]).mean().T - typical).abs().max(axis=None) < 0.35
    rho = scores[cases["diagnosis"] == "PSP"].corr("spearman")["red_nucleus_tangles"]
    assert rho["red_nucleus_threads"] > rho["caudate_threads"] > 0.1


def test_many_donors_have_the_published_shares_and_correlations():
    table = donors.draw_donors(donors.Settings(dementia=2140, no_dementia=1400)).set_index("case_id").astype(float)
    for name in ("BraakStage", "ThalStage", "HippocTauStage"):
        found = table.groupby([name, "dementia"]).size().unstack(fill_value=0)[[1, 0]] / 20
        assert found.to_numpy() == pytest.approx(donors.published_counts()[name].to_numpy(), abs=3)
    target = donors.published_correlation()
    gaps = (table[target.columns].corr("spearman") - target).abs().to_numpy()[np.triu_indices(len(target), 1)]
    assert gaps.mean() < 0.04 and np.quantile(gaps, 0.95) < 0.1
