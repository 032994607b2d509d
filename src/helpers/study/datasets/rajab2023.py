"""The CFAS donors counted by level and dementia, from Fig. 2 of Rajab et al., beside the authors' ranker scores."""

import pandas as pd

from helpers import shipped
from helpers.study.sources import Fetch

COLUMNS = {
    "Features": "feature",
    "Chi-Squares": "chi_square",
    "Information Gain": "information_gain",
    "Gain Ratio": "gain_ratio",
    "Symmetrical Uncertainty": "symmetrical_uncertainty",
    "Least Loss": "least_loss",
    "ReliefF": "relieff",
    "Va": "variable_analysis",
    "matches_weka": "as_scored",
}


def table(fetch: Fetch) -> pd.DataFrame:
    scores = pd.read_excel(fetch("rajab2023", "weka_result_7_filter_methods.xlsx")).rename(columns=COLUMNS)
    counts = pd.read_csv(shipped.ROOT / "data" / "rajab2023" / "fig2_counts.csv", dtype={"level": str})
    return counts.rename(columns=COLUMNS).merge(scores, on="feature", validate="many_to_one")[
        ["level", "dementia", "no_dementia", *COLUMNS.values()]
    ]
