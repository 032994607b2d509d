"""Figures of ranked features, and of the classifiers that use them."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from helpers import plots
from helpers.learning.rankers import mdl_cuts
from helpers.vocabulary import RANKERS

RANKER_NAMES = {name: name.replace("_", " ").capitalize() for name in RANKERS} | {
    "chi_square": "Chi-square",
    "relieff": "ReliefF",
}
COLOURS = (plots.BLUE, plots.SKY, plots.GREEN, plots.YELLOW, plots.ORANGE, plots.VERMILION, plots.PURPLE)


def short_label(name: str) -> str:
    """Return a feature's name fit for an axis. Both ends stay, because a category is named at the end."""
    return name if len(name) <= 36 else f"{name[:18]}…{name[-17:]}"


def show_contributions(shares: pd.DataFrame) -> Figure:
    """Draw a bar for each row of `contributions`, from the top down, labelled with its total."""
    figure, ax = plt.subplots(figsize=(7.5, 1.5 + 0.15 * len(shares)))
    places, ends = range(len(shares)), shares.cumsum(axis=1)
    for name, colour in zip(RANKERS, COLOURS, strict=True):
        ax.hlines(places, ends[name] - shares[name], ends[name], colour, lw=8, label=RANKER_NAMES[name])
    for place, total in zip(places, shares.sum(axis=1), strict=True):
        ax.text(total, place, f" {total:.0f}", va="center", size=7.5)
    ax.set_yticks(places, [short_label(name) for name in shares.index], size=7.5)
    ax.set(xlabel="Contribution (%, summed over the seven rankers)", xlim=(0, None), ylim=(len(shares) - 0.3, -0.7))
    figure.legend(loc="outside upper center", ncols=4, fontsize=8, handlelength=1)
    figure.set_label("Stacked bars of each feature's contribution under seven rankers.")
    return figure


def show_distributions(donors: pd.DataFrame, labels: Mapping[str, str], has_levels: np.ndarray) -> Figure:
    """Draw a histogram by `dementia` of each feature in `labels`, with the MDL cuts of those that are not levels."""
    figure, axes = plots.panels(len(labels), across=3, size=(2.8, 2))
    for ax, (name, label), by_level in zip(axes, labels.items(), has_levels, strict=True):
        values = donors[name].dropna()
        outcome, levels = donors.loc[values.index, "dementia"].to_numpy(int), np.unique(values)
        if by_level:
            edges = np.append(levels, levels[-1] + 1) - 0.5
            ax.set_xticks(levels)
        else:
            edges = np.histogram_bin_edges(values, 8)
            for cut in mdl_cuts(values.to_numpy(), outcome):
                ax.axvline(cut, **plots.DASHED)
        colours = plots.OUTCOME_COLOURS
        ax.hist([values[outcome == 1], values[outcome == 0]], edges, color=list(colours.values()), label=list(colours))
        ax.set(xlabel=label, ylabel="Donors")
        ax.locator_params(axis="y", nbins=3, integer=True)
    plots.one_legend(figure)
    figure.set_label("Histograms of the leading features in donors with and without dementia.")
    return figure


def show_performance(performance: pd.DataFrame, headline: str, published: float) -> Figure:
    """Draw `balanced_accuracy` from a table indexed by protocol, classifier and number of features."""
    titles = {"paper": "Paper: ranked on all donors", "nested": "Nested: ranked on the training donors"}
    colours = (plots.BLUE, plots.GREY, plots.GREEN, plots.SKY, plots.PURPLE, plots.VERMILION, plots.ORANGE)
    figure, axes = plots.panels(2, size=(4.25, 3.5), sharey=True)
    for ax, (protocol, title) in zip(axes, titles.items(), strict=True):
        for at, (name, rows) in enumerate(performance.loc[protocol].groupby("classifier", sort=False)):
            sizes, width = rows.index.get_level_values("n_features"), 2.2 if name == headline else 0.9
            style = {"marker": "osD^v<>"[at % 7], "ms": 3.5, "color": colours[at % 7], "lw": width}
            ax.plot(sizes, rows["balanced_accuracy"], label=name, **style)  # type: ignore[arg-type]
            if name == headline:
                ax.fill_between(sizes, rows["low"], rows["high"], color=colours[at % 7], alpha=0.1, lw=0)
        ax.axhline(0.5, color="k", ls=":", lw=0.8)
        ax.axhline(published, **plots.DASHED)
        ax.set(title=title, xlabel="Top features used", xticks=sizes[:: 1 + len(sizes) // 12])
    axes[0].set_ylabel("Balanced accuracy")
    plots.one_legend(figure)
    figure.set_label("Balanced accuracy of each classifier against the number of features, under each protocol.")
    return figure
