import numpy as np
import pandas as pd
import pytest

from helpers.learning.folds import case_folds


@pytest.mark.parametrize("seed", range(5))
def test_no_case_crosses_a_fold_and_labels_are_spread_evenly(seed):
    rng = np.random.default_rng(seed)
    cases = pd.DataFrame({"case": [f"c{n}" for n in range(40)], "label": rng.choice(["a", "b", "c"], 40)})
    slides = pd.concat([cases] * 3).sample(frac=1, random_state=seed)
    for rows in (cases, slides):
        rows["fold"] = case_folds(rows["case"], rows["label"], n_folds=3, rng=np.random.default_rng(0))
    assert slides.drop_duplicates().sort_index().equals(cases)
    assert np.ptp(pd.crosstab(cases["label"], cases["fold"]).to_numpy(), axis=1).max() <= 1
