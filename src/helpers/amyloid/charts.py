"""Charts of plaque counts and of a detector's accuracy."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from helpers import plots
from helpers.words import number


def show_scores_by_group(
    rows: pd.DataFrame,
    by: str,
    levels: Sequence[str],
    anovas: pd.DataFrame,
    tukeys: pd.DataFrame,
    titles: Mapping[str, str],
    colours: Mapping[str, str] | None = None,
) -> Figure:
    """Draw each kind's scores by group, with its ANOVA, and brackets for the neighbours that Tukey's test separates."""
    figure, axes = plots.panels(len(titles), size=(2.6, 3))
    pairs, rng = tukeys.set_index(["kind", "a", "b"])["p"].to_dict(), np.random.default_rng(0)
    for ax, (kind, title) in zip(axes, titles.items(), strict=True):
        part = rows[(rows["kind"] == kind) & rows[by].isin(levels)]
        for level, scores in part.groupby(by)["score"]:
            at, colour = levels.index(str(level)), colours[str(level)] if colours else plots.BLUE
            ax.boxplot(scores, positions=[at], widths=0.7, showfliers=False, **plots.BOX)
            ax.scatter(at + rng.uniform(-0.22, 0.22, len(scores)), scores, s=9, color=colour, alpha=0.8, zorder=3)
        top = part["score"].max()
        for at, neighbours in enumerate(pairwise(levels)):
            p = pairs.get((kind, *neighbours), 1)
            if p < 0.05:
                ax.plot(at + np.array([0.07, 0.07, 0.93, 0.93]), top * np.array([1.04, 1.07, 1.07, 1.04]), "k", lw=0.7)
                ax.text(at + 0.5, top * 1.08, number(p, 1), ha="center", va="bottom", size=7)
                ax.set_ylim(top=top * 1.18)
        if kind in set(anovas["kind"]):
            test = anovas.set_index("kind").loc[kind]
            title += f"\nF = {test['F']:.1f}, p = {number(test['p'], 2)}"
        ax.set(title=title, xlim=(-0.5, len(levels) - 0.5))
        ax.set_xticks(range(len(levels)), levels, rotation=30, ha="right", rotation_mode="anchor")
    axes[0].set_ylabel("Score (per 1,000 pixels)")
    figure.set_label(f"Box plots of the score for each kind of deposit, in the groups {', '.join(levels)}.")
    return figure


def show_field_correlations(
    by_fields: pd.DataFrame, over_tissue: pd.Series, measures: Mapping[str, str], titles: Mapping[str, str]
) -> Figure:
    """Draw `spearman` against `n` for each measure in `against`, with the whole tissue's value as a dashed line."""
    figure, axes = plots.panels(by_fields["against"].nunique(), size=(2.7, 2.9), sharey=True)
    for ax, (against, rows) in zip(axes, by_fields.groupby("against", sort=False), strict=True):
        for at, (kind, title) in enumerate(titles.items()):
            part = rows[rows["kind"] == kind]
            ax.plot(part["n"], part["spearman"], "o-", ms=3, color=f"C{at}", label=title)
            ax.fill_between(part["n"], part["low"], part["high"], color=f"C{at}", alpha=0.12, lw=0)
            ax.axhline(over_tissue.get((against, kind), np.nan), color=f"C{at}", ls="--", lw=0.9)
        ax.set(title=measures[str(against)], xlabel="Fields averaged")
        ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    axes[0].set_ylabel("Spearman")
    plots.one_legend(figure)
    figure.set_label("Correlations against the number of fields averaged.")
    return figure


def show_found_against_known(tallies: pd.DataFrame, titles: Mapping[str, str]) -> Figure:
    kinds = [kind for kind in titles if kind in set(tallies["kind"])]
    figure, axes = plots.panels(len(kinds), size=(2.7, 2.8))
    for ax, kind in zip(axes, kinds, strict=True):
        rows = tallies[tallies["kind"] == kind]
        ax.axline((0, 0), slope=1, color=plots.GREY, lw=0.8)
        ax.scatter(rows["known"] / rows["area_mm2"], rows["found"] / rows["area_mm2"], s=14)
        limits = np.array([-0.03, 1.03]) * max(ax.viewLim.max)
        ax.set(title=titles[kind], xlabel="Known per mm²", ylabel="Found per mm²", xlim=limits, ylim=limits, aspect=1)
    figure.set_label("Found against known densities.")
    return figure


def show_precision_recall(
    panels: Mapping[str, Mapping[str, pd.DataFrame]], threshold: float
) -> tuple[Figure, pd.DataFrame]:
    """Draw a curve for each named table of matches, in titled panels. Also return the curves' points."""
    from helpers.amyloid.matching import detection_scores, precision_recall  # it loads PyTorch

    figure, axes = plots.panels(len(panels), size=(3.75, 3.4), sharey=True)
    curves: list[pd.DataFrame] = []
    for ax, (title, samples) in zip(axes, panels.items(), strict=True):
        for name, matches in samples.items():
            points, chosen = pd.DataFrame(precision_recall(matches)), detection_scores(matches, threshold)
            colour = f"C{len(curves)}"
            ax.step(points["recall"], points["precision"], color=colour, label=f"{name}: AP {chosen['AP']:.2f}")
            ax.plot(chosen["recall"], chosen["precision"], "o", color=colour)
            curves.append(points.assign(sample=name))
        ax.set(title=title, xlabel="Recall", xlim=(0, 1.02), ylim=(0, 1.03))
        ax.legend(loc="lower left")
    axes[0].set_ylabel("Precision")
    figure.set_label("Precision-recall curves, overall and for each institution.")
    return figure, pd.concat(curves)
