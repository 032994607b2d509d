"""Figures of deposits, boxes and heatmaps, over the tissue that they lie in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke

from helpers import plots
from helpers.amyloid.blobs import cleaning_steps, find_deposits
from helpers.amyloid.counting import Counted
from helpers.amyloid.fields import densest_fields
from helpers.amyloid.heatmaps import Heatmaps, image_confidence
from helpers.amyloid.labels import EDGES, LabelledField
from helpers.amyloid.model import Detector
from helpers.amyloid.network import Architecture
from helpers.slides.survey import Survey
from helpers.slides.tiles import Section
from helpers.slides.views import Points

TITLES = {"cored": "Cored", "diffuse": "Diffuse (rule-labelled)", "caa": "CAA (few examples)"}
PLAIN_TITLES = {"cored": "Cored", "diffuse": "Diffuse", "caa": "CAA"}  # where every kind is known, as in a simulation
SPOT_UM = 480
BARE = {"xticks": [], "yticks": [], "frame_on": False}
MARKERS = {"cored": (plots.GREEN, "o"), "diffuse": (plots.BLUE, "+"), "caa": (plots.PURPLE, "s")}
HALO = withStroke(linewidth=2.6, foreground="white")


def crop_around(field: LabelledField, x_um: float, y_um: float, side_px: int) -> np.ndarray:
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


def show_heatmap(ax: Axes, heat: np.ndarray, cell_um: float, title: str) -> AxesImage:
    """Draw confidences from 0 to 1. A large map is reduced by maxima, so that single plaques stay visible."""
    step = -(-max(heat.shape) // 500)
    reduced = cv2.dilate(heat, np.ones((step, step), np.uint8), anchor=(0, 0))[::step, ::step]
    return plots.show_image(ax, reduced, cell_um * step, title, cmap="viridis", vmin=0, vmax=1)


def show_fields(ax: Axes, survey: Survey, region_map: np.ndarray, fields: pd.DataFrame) -> None:
    """Draw a slide with its regions, and its fields of view numbered by rank."""
    step = -(-max(region_map.shape) // 700)
    mpp = survey.cell_um * step
    plots.show_regions(ax, survey.overview[::step, ::step], region_map[::step, ::step], mpp, "Densest fields")
    corners = fields.eval("left = left_um\ntop = top_um\nright = left_um + width_um\nbottom = top_um + height_um")
    draw_boxes(ax, corners, mpp)
    for rank, left, top in fields[["rank", "left_um", "top_um"]].to_numpy():
        ax.text(left / mpp, top / mpp, f"{rank:.0f}", ha="right", va="top", weight="bold", path_effects=[HALO])


def deposit_rings(plaques: pd.DataFrame, titles: Mapping[str, str]) -> list[Points]:
    """Return the viewer's layer for each kind of deposit, with the most confident first."""
    ranked = plaques.sort_values("confidence", ascending=False, kind="stable")
    return [
        Points(title, ranked.loc[ranked["kind"] == kind, ["x_um", "y_um"]].to_numpy(float), MARKERS[kind][0])
        for kind, title in titles.items()
    ]


@dataclass(frozen=True)
class Spot:
    """A square of a slide, as the detector sees it."""

    rgb: np.ndarray
    mpp: float
    confidence: np.ndarray
    cell_um: float
    corner_um: tuple[float, float]  # x, y
    deposits: pd.DataFrame


def densest_spot(section: Section, maps: Heatmaps, plaques: pd.DataFrame, architecture: Architecture) -> Spot:
    """Return the square of a slide that holds most cored plaques."""
    cell_um, stride = maps.cell_um, architecture.stride_px
    side = round(SPOT_UM / cell_um)
    rows, columns = (plaques[["y_um", "x_um"]].to_numpy(float) // cell_um).astype(int).T
    is_cored = (plaques["kind"] == "cored").to_numpy()
    best = densest_fields(rows[is_cored], columns[is_cored], maps.stained > 0, side, 1)
    top, left = best.loc[0, ["top", "left"]].astype(int) if len(best) else (0, 0)
    confidence = maps.confidence[top : top + side, left : left + side]
    height, width = (n * stride for n in confidence.shape[:2])
    rgb = section.slide.read(top * stride, left * stride, height, width, mpp=architecture.mpp)
    is_inside = (top <= rows) & (rows < top + side) & (left <= columns) & (columns < left + side)
    return Spot(rgb, architecture.mpp, confidence, cell_um, (left * cell_um, top * cell_um), plaques[is_inside])


def show_counting_steps(spot: Spot, titles: Mapping[str, str]) -> Figure:
    steps = cleaning_steps(spot.confidence, "cored", spot.cell_um)
    stages = {
        "Cored heatmap": spot.confidence[..., 0] / 255,
        "Smoothed": steps["smoothed"],
        "Above the threshold": steps["above the threshold"],
        "Opened and closed": steps["closed"],
    }
    figure, axes = plots.panels(6, across=3, size=(2.6, 2.85))
    plots.show_image(axes[0], spot.rgb, spot.mpp, "The slide")
    for ax, (title, image) in zip(axes[1:5], stages.items(), strict=True):
        shown = show_heatmap(ax, image.astype(np.float32), spot.cell_um, title)
    figure.colorbar(shown, ax=axes[2], label="Confidence", shrink=0.8)
    plots.show_image(axes[5], spot.rgb, spot.mpp, "Deposits counted")
    draw_deposits(axes[5], spot.deposits, spot.mpp, spot.corner_um, size=90)
    figure.legend(axes[5].lines, titles.values(), loc="outside lower right", ncols=3)
    figure.set_label("A patch of slide, its heatmap, the masks made from it, and the deposits found.")
    return figure


def show_slide(
    section: Section, maps: Heatmaps, region_map: np.ndarray, counted: Counted, titles: Mapping[str, str]
) -> Figure:
    """Draw a slide's three heatmaps, over its densest fields for cored plaques."""
    cored, fields = counted.plaques.query("kind == 'cored'"), counted.fields.query("kind == 'cored'").head(3)
    tall = float(np.clip(section.survey.shape[0] / section.survey.shape[1], 0.4, 1.3))
    figure = plt.figure(figsize=(9, 2.9 + 2.7 * tall))
    upper, lower = figure.subfigures(2, height_ratios=[0.3 + 2.7 * tall, 2.6], squeeze=False).flat
    for at, (ax, title) in enumerate(zip(upper.subplots(1, 3), titles.values(), strict=True)):
        shown = show_heatmap(ax, maps.confidence[..., at] * np.float32(1 / 255), maps.cell_um, title)
    upper.colorbar(shown, ax=ax, label="Confidence", shrink=0.8)
    overview, *close_ups = lower.subplots(1, 1 + len(fields), width_ratios=[1.4] + [1] * len(fields))
    show_fields(overview, section.survey, region_map, fields)
    for ax, field in zip(close_ups, fields.to_dict("records"), strict=True):
        mpp = section.slide.exact_mpp(max(field["width_um"], field["height_um"]) / 500)
        top, left, height, width = (round(field[f"{edge}_um"] / mpp) for edge in ("top", "left", "height", "width"))
        title = f"Field {field['rank']}: {field['count']} cored"
        plots.show_image(ax, section.slide.read(top, left, height, width, mpp=mpp), mpp, title)
        draw_deposits(ax, cored, mpp, (field["left_um"], field["top_um"]), size=40)
    figure.set_label("Three heatmaps of a slide, above the slide with numbered fields and their close-ups.")
    return figure


def show_tile(field: LabelledField, detector: Detector) -> tuple[Figure, pd.DataFrame]:
    """Draw a labelled image with its boxes and detections, over its heatmap. Also return the detections."""
    confidence, cell_um = image_confidence(detector.networks, field.rgb), detector.architecture.cell_um
    deposits, _ = find_deposits(confidence, cell_um, detector.thresholds)
    tall = float(np.clip(len(field.rgb) / field.rgb.shape[1], 0.2, 0.5))
    figure, (above, below) = plots.panels(2, across=1, size=(7.5, 0.45 + 6.5 * tall))
    plots.show_image(above, field.rgb, field.mpp, "Labelled cored plaques (boxes) and detections")
    draw_boxes(above, field.boxes.query("kind == 'cored'"), field.mpp)
    draw_deposits(above, deposits, field.mpp, size=120)
    shown = show_heatmap(below, confidence[..., 0] / 255, cell_um, "Confidence in cored")
    figure.colorbar(shown, label="Confidence", shrink=0.7)
    figure.legend(loc="outside lower left", ncols=3)
    figure.set_label("A tile with boxes and detections, above its heatmap.")
    return figure, deposits


def show_outcomes(outcomes: Mapping[str, pd.DataFrame], fields: pd.Series, n: int) -> tuple[Figure, pd.DataFrame]:
    """Draw a row of up to `n` matches for each outcome, from most to least confident. Also return those drawn."""
    figure, axes = plots.panels(len(outcomes) * n, across=n, size=(8.5 / n, 0.27 + 8.3 / n), subplot_kw=BARE)
    pictured = []
    for row, (outcome, matches) in enumerate(outcomes.items()):
        ranked = matches.sort_values("confidence", ascending=False)
        chosen = ranked.iloc[np.linspace(0, len(ranked) - 1, min(n, len(ranked))).round().astype(int)]
        axes[row * n].set_ylabel(f"{outcome} ({len(ranked)})")
        for ax, match in zip(axes[row * n :], chosen.to_dict("records"), strict=False):
            field = fields[match["tile"]]
            ax.imshow(crop_around(field, match["x_um"], match["y_um"], round(110 / field.mpp)))
            ax.set_title(f"{match['confidence']:.2f}, {match['site'][:12]}", size=8, pad=3)
        pictured.append(chosen.assign(outcome=outcome))
    figure.set_label(f"Rows of deposits: {', '.join(outcomes).lower()}.")
    return figure, pd.concat(pictured).drop(columns="area_mm2")


def show_occlusion(windows: Sequence[np.ndarray], falls: Sequence[np.ndarray]) -> Figure:
    figure, axes = plots.panels(
        2 * len(windows), across=len(windows), size=(1.1 + 1 / len(windows), 1.3), subplot_kw=BARE
    )
    for above, below, window, fall in zip(axes, axes[len(windows) :], windows, falls, strict=False):
        above.imshow(window)
        shown = below.imshow(fall / np.abs(fall).max(), cmap="RdBu_r", vmin=-1, vmax=1)
        below.set_xlabel(f"{np.abs(fall).max():.2f}")
    figure.colorbar(shown, ax=axes, label="Fall, as a share of the largest", pad=0.01)
    figure.set_label("Plaques above their saliency maps.")
    return figure
