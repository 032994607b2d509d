"""The book's look, and the few drawing steps that several chapters share."""

from collections.abc import Iterable, Sequence

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.ticker import LogLocator
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

from helpers.vocabulary import REGION_CODES

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, VERMILION, SKY, PURPLE, YELLOW = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#56B4E9",
    "#CC79A7",
    "#F0E442",
)
GREY = "#767676"
DIAGNOSIS_COLOURS = {"AD": VERMILION, "PSP": BLUE, "CBD": GREEN, "control": GREY, "no diagnosis": "#333333"}
REGION_COLOURS = {"tissue": GREY, "cortex": SKY, "white_matter": ORANGE}
STAIN_COLOUR = "#E600E6"  # no stain or pen is this colour


def use_book_style() -> None:
    mpl.rcParams.update(
        {
            "figure.constrained_layout.use": True,
            "figure.figsize": (7.5, 3.2),
            "savefig.dpi": 150,
            "font.size": 9,
            "axes.titlesize": 9.5,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.prop_cycle": mpl.cycler(color=[BLUE, ORANGE, GREEN, VERMILION, SKY, PURPLE]),  # type: ignore[attr-defined]
            "legend.frameon": False,
            "text.parse_math": False,  # a `$` in a user's label is a dollar sign
            "figure.max_open_warning": 0,
        }
    )


def diagnosis_colours(labels: Iterable[str]) -> dict[str, str]:
    """Return a colour for each label, in the order to list them. The papers' diagnoses always have the same one."""
    present = set(labels)
    known = {label: colour for label, colour in DIAGNOSIS_COLOURS.items() if label in present}
    spare = [colour for colour in (SKY, ORANGE, PURPLE, BLUE, GREEN, VERMILION, YELLOW) if colour not in known.values()]
    return known | {label: spare[at % len(spare)] for at, label in enumerate(sorted(present - set(known)))}


def tinted(rgb: np.ndarray, mask: np.ndarray, colour: str, opacity: float = 0.5) -> np.ndarray:
    """Return a copy of a uint8 image with a colour laid over a mask."""
    shown = rgb.copy()
    shown[mask] = (1 - opacity) * rgb[mask] + opacity * 255 * np.array(to_rgb(colour))
    return shown


def show_regions(ax: Axes, overview: np.ndarray, codes: np.ndarray, mpp: float, title: str = "") -> None:
    """Draw an overview with its cortex and white matter tinted."""
    step = -(-max(codes.shape) // 800)
    shown = overview[::step, ::step]
    for name, code in REGION_CODES.items():
        shown = tinted(shown, codes[::step, ::step] == code, REGION_COLOURS[name], 0.4)
    show_image(ax, shown, mpp * step, title)


def show_confusion(
    ax: Axes, counts: np.ndarray, classes: Sequence[str], title: str, truth: str = "True"
) -> pd.DataFrame:
    """Draw a confusion matrix whose rows sum to 1, and return it as a long table."""
    import seaborn as sns

    shares = pd.DataFrame(counts, pd.Index(classes, name="true"), pd.Index(classes, name="predicted"))
    shares = shares.div(shares.sum(axis=1), axis=0)
    sns.heatmap(shares, annot=True, fmt=".2f", cmap="Blues", vmin=0, vmax=1, cbar=False, square=True, ax=ax)
    ax.set(title=title, xlabel="Predicted", ylabel=truth)
    return shares.stack().rename("share").reset_index().assign(panel=title)


def plain_log_ticks(ax: Axes) -> None:
    """Label log axes as 0.1, 1, 10. The default labels are mathematics, which the book's style does not typeset."""
    for axis in (ax.xaxis, ax.yaxis):
        if axis.get_scale() == "log":
            low, high = axis.get_view_interval()
            axis.set_major_locator(LogLocator(subs=(1,) if high / low > 100 else (1, 2, 5)))
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter("")


def round_length(most_um: float) -> tuple[float, str]:
    """Return the longest scale bar of 1, 2 or 5 units that fits, in µm, and its label."""
    unit = 10 ** np.floor(np.log10(most_um))
    length = float(max(step for step in (1, 2, 5) if step * unit <= most_um) * unit)
    return length, f"{length / 1000:g} mm" if length >= 1000 else f"{length:g} µm"


def show_image(ax: Axes, image: np.ndarray, mpp: float, title: str = "", **style: object) -> mpl.image.AxesImage:
    """Draw an image of `mpp` µm a pixel with a scale bar and no axes."""
    drawn = ax.imshow(image, **style)  # type: ignore[arg-type]
    length, label = round_length(image.shape[1] * mpp / 3)
    bar = AnchoredSizeBar(
        ax.transData,
        length / mpp,
        label,
        "lower right",
        pad=0.25,
        sep=1.5,
        size_vertical=image.shape[1] / 120,
        fontproperties={"size": 7},
    )
    bar.patch.set(edgecolor="none", alpha=0.8)
    ax.add_artist(bar)
    ax.set_title(title)
    ax.set_axis_off()
    return drawn
