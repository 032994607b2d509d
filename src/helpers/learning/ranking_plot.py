"""The stacked bars of Rajab et al.'s Fig. 4."""

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure

from helpers import plots
from helpers.vocabulary import RANKERS

NAMES = {name: name.replace("_", " ").capitalize() for name in RANKERS} | {
    "chi_square": "Chi-square",
    "relieff": "ReliefF",
}
COLOURS = (plots.BLUE, plots.SKY, plots.GREEN, plots.YELLOW, plots.ORANGE, plots.VERMILION, plots.PURPLE)


def short(name: str) -> str:
    """Return a feature's name fit for an axis. Both ends stay, because a category is named at the end."""
    return name if len(name) <= 36 else f"{name[:18]}…{name[-17:]}"


def show_contributions(shares: pd.DataFrame) -> Figure:
    """Draw a bar for each row of `contributions`, from the top down, labelled with its total."""
    figure, ax = plt.subplots(figsize=(7.5, 1.5 + 0.15 * len(shares)))
    places, ends = range(len(shares)), shares.cumsum(axis=1)
    for name, colour in zip(RANKERS, COLOURS, strict=True):
        ax.hlines(places, ends[name] - shares[name], ends[name], colour, lw=8, label=NAMES[name])
    for place, total in zip(places, shares.sum(axis=1), strict=True):
        ax.text(total, place, f" {total:.0f}", va="center", size=7.5)
    ax.set_yticks(places, [short(name) for name in shares.index], size=7.5)
    ax.set(xlabel="Contribution (%, summed over the seven rankers)", xlim=(0, None), ylim=(len(shares) - 0.3, -0.7))
    figure.legend(loc="outside upper center", ncols=4, fontsize=8, handlelength=1)
    return figure
