"""The book's look, and the few drawing steps that several chapters share."""

from collections.abc import Iterable

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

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
