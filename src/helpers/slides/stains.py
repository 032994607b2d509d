"""Optical density, and separating a chromogen from its counterstain.

Optical density is -log10(pixel / glass) for each of red, green and blue. A stain's density is the length of its
share of that vector, as in QuPath. scikit-image's `separate_stains` gives one sixth of it.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numba
import numpy as np
from numpy.typing import ArrayLike

from helpers.errors import SlideError


def _unit(vectors: ArrayLike) -> np.ndarray:
    return np.asarray(vectors) / np.linalg.norm(np.asarray(vectors), axis=-1, keepdims=True)


# Ruifrok and Johnston (2001), as scikit-image gives them.
HAEMATOXYLIN = _unit([0.65, 0.70, 0.29])
DAB = _unit([0.27, 0.57, 0.78])

MIN_PIXELS = 60  # of a stain, below which its colour is not estimated
SATURATED = 45  # a nucleus darker than this in red no longer follows Beer–Lambert, and would unmix as chromogen


def _density_table(glass_rgb: np.ndarray) -> np.ndarray:
    return -np.log10(np.maximum(np.arange(256), 1)[:, None] / glass_rgb).astype(np.float32)


def optical_density(rgb: np.ndarray, glass_rgb: np.ndarray) -> np.ndarray:
    """Return float32 densities for uint8 pixels (rows, columns, 3): 0 for glass, and negative for brighter."""
    return cv2.LUT(rgb, _density_table(glass_rgb)[None])


@dataclass(frozen=True)
class Stains:
    """A slide's glass colour and unit stain vectors. `colour` is `brown`, `red`, or `none` if no chromogen was seen."""

    glass_rgb: np.ndarray
    counterstain: np.ndarray
    chromogen: np.ndarray
    colour: str

    @cached_property
    def unmixing(self) -> np.ndarray:
        """The (3, 2) matrix that takes optical density to counterstain and chromogen density."""
        return np.linalg.pinv(np.stack([self.counterstain, self.chromogen])).astype(np.float32)

    def separate(self, rgb: np.ndarray) -> np.ndarray:
        """Return counterstain and chromogen density: float32, (rows, columns, 2)."""
        return cv2.transform(optical_density(rgb, self.glass_rgb), self.unmixing.T)

    def milli_density(self, rgb: np.ndarray) -> np.ndarray:
        """Return chromogen density in thousandths, never below 0: uint16, (rows, columns)."""
        table = np.round(_density_table(self.glass_rgb) * self.unmixing[:, 1] * 1000 * 256).astype(np.int32)
        flat = _sum_tables(np.ascontiguousarray(rgb).reshape(-1), np.ascontiguousarray(table.T))
        return flat.reshape(rgb.shape[:2])

    def mask(self, rgb: np.ndarray, threshold: float) -> np.ndarray:
        """Return the pixels whose chromogen density is at least `threshold`."""
        return self.milli_density(rgb) >= round(threshold * 1000)


@numba.njit(nogil=True, cache=True)
def _sum_tables(pixels: np.ndarray, table: np.ndarray) -> np.ndarray:
    density = np.empty(len(pixels) // 3, np.uint16)
    for at in range(len(density)):
        red, green, blue = pixels[3 * at], pixels[3 * at + 1], pixels[3 * at + 2]
        total = max(table[0, red] + table[1, green] + table[2, blue], 0) >> 8
        density[at] = 0 if red < SATURATED and blue > red + 5 else total
    return density


def estimate_stains(pixels: np.ndarray, glass_rgb: np.ndarray) -> Stains:
    """Estimate the stain vectors from a sample of tissue pixels, uint8 (n, 3).

    A stain that is absent keeps its standard vector, so a slide with haematoxylin alone measures as unstained.
    Raises `SlideError` for H&E and for an image without colour.
    """
    density = optical_density(pixels[None], glass_rgb)[0]
    if np.ptp(pixels.T.copy(), axis=0).max() <= 2:
        raise SlideError("the image has no colour, so its stains cannot be told apart. Give a colour scan.")
    depth = density @ np.ones(3, np.float32)
    # Stain lies on top of the tissue's own tint, which would otherwise pull both vectors towards itself.
    tint = density[depth <= np.percentile(depth, 25)].mean(axis=0)
    unsaturated = density[density.T.copy().max(axis=0) < 1.3]
    over_tint, over_glass = _directions(unsaturated - tint), _directions(unsaturated)

    red, green, blue = over_tint.T
    counterstain = _purer_half(over_tint[(red > blue - 0.08) & (green < red + 0.3)], away_from=DAB)
    if counterstain is None or counterstain @ HAEMATOXYLIN < np.cos(np.radians(28)):
        counterstain = HAEMATOXYLIN
    estimates = [
        _purer_half(
            found[(found[:, 2] > found[:, 0] + 0.15) | (found[:, 1] > found[:, 0] + 0.45)], away_from=counterstain
        )
        for found in (over_tint, over_glass)
    ]
    chromogen, colour = DAB, "none"
    if seen := [vector for vector in estimates if vector is not None]:
        red, green, blue = seen[0]
        colour = "red" if blue < 0.9 * green or (red < 0.35 * green and blue < 1.2 * green) else "brown"
        # Where dense DAB hides the tint, taking the tint away overshoots. The estimate nearer DAB is the better.
        chromogen = seen[0] if colour == "red" else max(seen, key=lambda vector: vector @ DAB)
    if colour != "brown" and tint[1] > max(0.03, 1.5 * tint[0], 1.2 * tint[2]):
        raise SlideError("the tissue is pink throughout, as in H&E, and shows no DAB. Give the immunostained slide.")
    return Stains(glass_rgb, counterstain, chromogen, colour)


def _directions(density: np.ndarray) -> np.ndarray:
    """Return the unit vectors of the pixels that are stained enough to have one."""
    length = np.sqrt(np.einsum("ij,ij->i", density, density))
    return density[length > 0.15] / length[length > 0.15, None]


def _purer_half(directions: np.ndarray, *, away_from: np.ndarray) -> np.ndarray | None:
    if len(directions) < MIN_PIXELS:
        return None
    likeness = directions @ away_from
    return _unit(np.median(directions[likeness <= np.median(likeness)], axis=0).astype(float))
