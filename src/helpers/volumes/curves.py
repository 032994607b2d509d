"""Kaplan–Meier curves of the cases above and below the median of a score."""

import warnings

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.exceptions import ConvergenceWarning
from lifelines.statistics import logrank_test
from matplotlib.axes import Axes

from helpers import plots


def show_halves(ax: Axes, scores: pd.Series, rows: pd.DataFrame, title: str) -> tuple[dict[str, float], pd.DataFrame]:
    """Draw the two halves with their numbers at risk. A case's score is the mean of its volumes'.

    Return the hazard ratio (`ours`, `low`, `high`) with the log-rank `p`, and the cases. The ratio is NaN where it has
    no finite estimate: if the scores are all the same, or one half has no event while the other is at risk.
    """
    cases = rows.assign(score=scores).dropna(subset=["score", "time"])
    cases = cases.groupby("case_id").agg({"score": "mean", "time": "first", "event": "first"})
    cases["higher"] = cases["score"] > cases["score"].median()
    halves = [half for _, half in cases.groupby("higher")]
    fitters = []
    for half, label, colour in zip(halves, ("Lower", "Higher"), (plots.BLUE, plots.VERMILION), strict=False):
        fitters.append(KaplanMeierFitter(label=label).fit(half["time"], half["event"]))
        fitters[-1].plot_survival_function(
            ax=ax, color=colour, show_censors=True, censor_styles={"marker": "|", "ms": 5}
        )
    found = dict.fromkeys(("ours", "low", "high", "p"), np.nan)
    if len(halves) == 2:
        found["p"] = logrank_test(*(half[name] for name in ("time", "event") for half in halves)).p_value
        first_events = [half.loc[half["event"] == 1, "time"].min() for half in halves]
        if all(first <= other["time"].max() for first, other in zip(first_events, halves[::-1], strict=True)):
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                cox = CoxPHFitter().fit(cases[["time", "event", "higher"]], "time", "event").summary.iloc[0]
            found |= {"ours": cox["exp(coef)"], "low": cox["exp(coef) lower 95%"], "high": cox["exp(coef) upper 95%"]}
    ax.set(
        title=f"{title}: log-rank p = {found['p']:.2g}", xlabel="Time (the table's unit)", ylabel="Share with no event"
    )
    ax.set(xlim=(0, cases["time"].max()), ylim=(0, 1.03))
    show_at_risk(ax, {fitter.label: fitter.durations for fitter in fitters})
    return found, cases.reset_index().assign(panel=title)


def show_at_risk(ax: Axes, times: dict[str, np.ndarray]) -> None:
    """Write under each tick how many of each group are at risk as that time begins: those followed at least so long.

    lifelines counts at the end of a period. Its option for the start goes back to the last event before the tick, and
    so still counts that case.
    """
    ticks = [tick for tick in ax.get_xticks() if 0 <= tick <= ax.get_xlim()[1]]
    below = {"xycoords": ("data", "axes fraction"), "textcoords": "offset points", "va": "top"}
    ax.annotate("At risk", (0, 0), (-14, -34), ha="right", weight="bold", **below)  # type: ignore[arg-type]
    for row, (label, followed) in enumerate(times.items()):
        down = -46 - 12 * row
        ax.annotate(label, (0, 0), (-14, down), ha="right", **below)  # type: ignore[arg-type]
        for tick in ticks:
            ax.annotate(str(np.sum(followed >= tick)), (tick, 0), (0, down), ha="center", **below)  # type: ignore[arg-type]
