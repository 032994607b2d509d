"""A cohort's labels and times: whether there are enough, and how well risks put them in order."""

import numpy as np
import pandas as pd

N_FOLDS = 5
METRICS = {"label": "AUC", "time": "C-index"}


def smallest_group(rows: pd.DataFrame, outcome: str) -> int:
    """Return the cases of the rarer label, or the cases with an event, if any case outlasts one of those."""
    cases = rows.groupby("case_id")[["label", "time", "event"]].first()
    if outcome == "label":
        return int(min((cases["label"] == 0).sum(), cases["label"].sum()))
    first = cases.loc[cases["event"] == 1, "time"].min()
    outlasted = ((cases["time"] > first) | (cases["time"] == first) & (cases["event"] == 0)).any()
    return int(cases["event"].sum() * outlasted)


def learnable(rows: pd.DataFrame) -> list[str]:
    """Return the outcomes of which every fold can have a case: `label`, `time`, both or neither."""
    return [outcome for outcome in METRICS if smallest_group(rows, outcome) >= N_FOLDS]


def modalities(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Split rows by modality, which is never pooled. Those with enough outcomes come first, and then the larger."""
    parts = rows.groupby(rows["modality"].fillna("not stated"), sort=False)
    ordered = sorted(parts, key=lambda item: (not learnable(item[1]), -item[1]["case_id"].nunique()))
    return {str(name): part for name, part in ordered}


def concordance(risks: pd.DataFrame, rows: pd.DataFrame, outcome: str, *, n_resamples: int, seed: int) -> pd.DataFrame:
    """Return the AUC for a label, or Harrell's C for a time, of each column of risks by volume.

    A case's risk is the mean of its volumes'. Row 0 is the cohort, and each later row one resample of its cases, the
    same for every column, so that columns can be averaged or subtracted before `summarise`.
    """
    known = rows.dropna(subset=outcome)
    by_case = risks.groupby(known["case_id"]).mean().dropna()
    cases = known.groupby("case_id")[["label", "time", "event"]].first().loc[by_case.index]
    label, time, event = cases.to_numpy(float).T
    if outcome == "label":
        worse = label[:, None] > label
    else:
        worse = (event[:, None] == 1) & ((time[:, None] < time) | (time[:, None] == time) & (event == 0))
    n = len(cases)
    counts = np.vstack([np.ones(n), np.random.default_rng(seed).multinomial(n, np.full(n, 1 / n), n_resamples)])

    def pairs(weights: np.ndarray) -> np.ndarray:
        return ((counts @ weights) * counts).sum(1)

    agreeing = [pairs(worse * (np.sign(risk[:, None] - risk) + 1) / 2) for risk in by_case.to_numpy().T]
    with np.errstate(invalid="ignore"):
        return pd.DataFrame(np.transpose(agreeing) / pairs(worse * 1.0)[:, None], columns=risks.columns)


def summarise(resampled: pd.Series) -> dict[str, float]:
    """Return a column of `concordance` as its value (`ours`) and 95 % percentile interval."""
    low, high = resampled.iloc[1:].quantile([0.025, 0.975]).round(12)  # a difference of equals is 0
    return {"ours": resampled.iloc[0].round(12), "low": low, "high": high}
