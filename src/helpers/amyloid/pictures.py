"""Drawing deposits, boxes and heatmaps."""

from collections.abc import Sequence

import cv2
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke

from helpers import plots
from helpers.amyloid.labels import EDGES, LabelledField
from helpers.slides.survey import Survey

TITLES = {"cored": "Cored", "diffuse": "Diffuse (rule-labelled)", "caa": "CAA (few examples)"}
MARKERS = {"cored": (plots.GREEN, "o"), "diffuse": (plots.BLUE, "+"), "caa": (plots.PURPLE, "s")}
HALO = withStroke(linewidth=2.6, foreground="white")


def around(field: LabelledField, x_um: float, y_um: float, side_px: int) -> np.ndarray:
    """Return the square of a field that is centred on a point, white beyond its edges."""
    left, top = (round(um / field.mpp - side_px / 2) for um in (x_um, y_um))
    return cv2.warpAffine(field.rgb, np.array([[1.0, 0, -left], [0, 1, -top]]), (side_px,) * 2, borderValue=(255,) * 3)


def draw_boxes(ax: Axes, boxes: pd.DataFrame, mpp: float, colour: str = "black") -> None:
    """Outline boxes, whose edges are in µm, on an image of `mpp`."""
    for left, top, right, bottom in boxes[EDGES].to_numpy(float) / mpp - 0.5:
        ax.add_artist(Rectangle((left, top), right - left, bottom - top, fill=False, color=colour, lw=0.9))


def draw_deposits(
    ax: Axes, deposits: pd.DataFrame, mpp: float, corner_um: Sequence[float] = (0, 0), size: float = 60
) -> None:
    """Mark deposits by kind on an image of `mpp` whose corner is at x, y `corner_um`."""
    ax.autoscale(False)
    for kind, (colour, marker) in MARKERS.items():
        x, y = ((deposits.loc[deposits["kind"] == kind, ["x_um", "y_um"]].to_numpy() - corner_um) / mpp - 0.5).T
        ax.plot(x, y, marker, ms=size**0.5, mfc="none", mec=colour, mew=1.2, label=TITLES[kind], path_effects=[HALO])


def show_heatmap(ax: Axes, heat: np.ndarray, cell_um: float, title: str) -> object:
    """Draw confidences from 0 to 1. A large map is reduced by maxima, so that single plaques stay visible."""
    step = -(-max(heat.shape) // 500)
    reduced = cv2.dilate(heat, np.ones((step, step), np.uint8), anchor=(0, 0))[::step, ::step]
    return plots.show_image(ax, reduced, cell_um * step, title, cmap="viridis", vmin=0, vmax=1)


def show_fields(ax: Axes, survey: Survey, codes: np.ndarray, fields: pd.DataFrame) -> None:
    """Draw a slide with its regions, and its fields of view numbered by rank."""
    step = -(-max(codes.shape) // 700)
    mpp = survey.cell_um * step
    plots.show_regions(ax, survey.overview[::step, ::step], codes[::step, ::step], mpp, "Densest fields")
    corners = fields.eval("left = left_um\ntop = top_um\nright = left_um + width_um\nbottom = top_um + height_um")
    draw_boxes(ax, corners, mpp)
    for rank, left, top in fields[["rank", "left_um", "top_um"]].to_numpy():
        ax.text(left / mpp, top / mpp, f"{rank:.0f}", ha="right", va="top", weight="bold", path_effects=[HALO])
