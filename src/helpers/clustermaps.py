"""seaborn's clustered heat map, made to fit the book's pages."""

import sys
import warnings
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from matplotlib.patches import Patch


def clustermap(
    data: pd.DataFrame, scale: dict[str, Any], key: dict[str, str], **options: Any
) -> sns.matrix.ClusterGrid:
    """Call `seaborn.clustermap`, with its colour bar (`scale` holds the settings) and a `key` of colours at the top."""
    # A dendrogram is drawn by recursion, one level for each case at worst.
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 3 * max(data.shape) + 200))
    with plt.rc_context({"figure.constrained_layout.use": False}), warnings.catch_warnings(action="ignore"):
        grid = sns.clustermap(
            data,
            cbar_pos=(0.81 if key else 0.02, 0.955, 0.15 if key else 0.09, 0.02),
            cbar_kws={"orientation": "horizontal", **scale},
            **options,
        )
    grid.ax_heatmap.tick_params(labelsize=7, length=0)
    grid.ax_heatmap.set(xlabel="", ylabel="")
    grid.ax_cbar.tick_params(labelsize=7)
    if key:
        handles = [Patch(color=colour, label=name) for name, colour in key.items()]
        grid.figure.legend(handles=handles, loc="upper left", handlelength=1, borderpad=0, fontsize=8)
    return grid
