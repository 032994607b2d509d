"""Telling tissue from glass, unscanned areas and pen, on an overview of 1 to 8 µm a pixel.

No threshold follows the slide's histogram, since that would move with the stain load. Tissue is whatever is a
little darker than this slide's glass and has either colour or texture.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from helpers.errors import SlideError
from helpers.slides.marks import find_marks
from helpers.slides.masks import closed, grown, local_mean, opened, pieces, without_small
from helpers.slides.stains import optical_density

TISSUE_OD = 0.012  # above glass; pale white matter has 0.02 to 0.03
FLAT_LEVELS = 1.2  # glass varies by less than this, as a local standard deviation in grey levels
FILLED_HOLE_UM2 = 8_000  # a vessel 100 µm across
MIN_FRAGMENT_UM2 = 5_000
NUCLEI_PER_MM2 = 60  # brain has hundreds; dust on glass has a few


@dataclass(frozen=True)
class Tissue:
    mask: np.ndarray
    marks: np.ndarray  # pen strokes and coverslip edges, which are left out of `mask`
    doubtful_band: bool  # something like a pen stroke was kept
    glass_rgb: np.ndarray
    glass_seen: bool  # False when tissue fills the image and `glass_rgb` is a guess


def find_tissue(rgb: np.ndarray, mpp: float) -> Tissue:
    """Return the tissue of a brightfield overview (rows, columns, 3). A blank slide gives an empty mask."""
    darkest, brightest = _extremes(rgb)
    black = opened(brightest <= 16, 30 / mpp)
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    if np.count_nonzero((grey > 110) & (darkest > 60)) <= 0.05 * np.count_nonzero(~black):
        raise SlideError("the image is dark all over, as in fluorescence or a failed scan. Give a brightfield scan.")
    unscanned = grown(black, max(1, 4 / mpp))
    smooth = cv2.medianBlur(rgb, 5 if mpp < 3 else 3)
    texture = _local_deviation(grey, mpp)
    marks, doubtful = find_marks(smooth, mpp)
    marks &= ~unscanned
    usable = ~unscanned & ~marks
    flat = opened((texture < FLAT_LEVELS) & usable & (grey > 140), 8 / mpp)
    glass = _glass(rgb, smooth, grey, flat, usable, mpp)
    if glass is None:
        # The brightest channel of the palest tissue is the nearest thing to glass in view.
        return Tissue(usable, marks, doubtful, np.full(3, np.percentile(brightest[usable], 99.5)), glass_seen=False)

    density = optical_density(smooth, glass)
    least, most = _extremes(density)
    contrast = cv2.transform(density, np.full((1, 3), 1 / 3))
    coloured = most - least > np.maximum(0.007, 0.12 * contrast)
    # Uneven light and grey padding make some glass darker than the rest. Tissue is measured from the brightest,
    # and what matches the open glass beside it is glass too.
    open_glass = opened(flat & ~coloured, 80 / mpp)
    lit = open_glass & (grey < 254)
    if lit.any():
        contrast -= min(0, np.percentile(contrast[lit][::7], 10))
    reach = np.ones((int(60 / mpp) * 2 + 1,) * 2, np.uint8)
    beside = cv2.erode(np.where(open_glass, grey, np.uint8(255)), reach)
    like_glass = ~coloured & (cv2.cvtColor(smooth, cv2.COLOR_RGB2GRAY) >= beside - 2)

    textured = local_mean(texture > FLAT_LEVELS, 80 / mpp) > 0.3
    mask = ((contrast > TISSUE_OD) & (coloured | textured)) | ((contrast > TISSUE_OD / 2) & (texture > 2 * FLAT_LEVELS))
    mask = ~without_small(~closed(mask & usable & ~like_glass, 16 / mpp), FILLED_HOLE_UM2 / mpp**2) & usable
    mask = _without_debris(mask, coloured, mpp)
    if (bordering := lit & cv2.dilate(mask.view(np.uint8), reach).view(bool)).any():
        glass = np.median(smooth[bordering], axis=0)
    return Tissue(mask, marks, doubtful, glass, glass_seen=True)


def _extremes(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    red, green, blue = cv2.split(image)
    return np.minimum(np.minimum(red, green), blue), np.maximum(np.maximum(red, green), blue)


def _local_deviation(grey: np.ndarray, mpp: float) -> np.ndarray:
    """Return the standard deviation within about 16 µm, after smoothing away sensor noise."""
    centred: np.ndarray = grey.astype(np.float32) - 240
    if mpp < 3:
        centred = cv2.GaussianBlur(centred, (0, 0), 1.2 / mpp)
    return np.sqrt(np.maximum(local_mean(centred**2, 16 / mpp) - local_mean(centred, 16 / mpp) ** 2, 0))


def _glass(
    rgb: np.ndarray, smooth: np.ndarray, grey: np.ndarray, flat: np.ndarray, usable: np.ndarray, mpp: float
) -> np.ndarray | None:
    """Return the colour of the commonest flat, light area that is not pale tissue, or None."""
    white = flat & (grey >= 254)  # scanners pad with white, so it counts as glass only if nothing else does
    enough = min(max(0.002 * flat.size, 1000 / mpp**2), flat.size / 2)
    counts = np.bincount(grey[flat & ~white], minlength=256).astype(float)
    peaks = gaussian_filter1d(counts, 1)
    common = np.convolve(counts, np.ones(7), "same") > enough
    levels = np.flatnonzero(common & (peaks == maximum_filter1d(peaks, 9))).tolist()
    floor, has_white = 0, np.count_nonzero(white) > enough
    for level in sorted(levels, key=lambda level: -peaks[level]):
        if level < floor:
            continue
        area = flat & (grey >= level - 3) & (grey <= min(level + 3, 253))
        colour = np.array(cv2.mean(smooth, area.view(np.uint8))[:3])
        tinted, bluish = np.ptp(colour) >= 4, colour[2] - colour[:2].max() >= 4 and level < 238
        wide = opened(area, 60 / mpp)
        is_wide = np.count_nonzero(wide) > min(np.count_nonzero(area) / 3, max(enough, 15_000 / mpp**2))
        stands_out = not tinted and np.count_nonzero(grey[usable] < level - 6) > 0.4 * np.count_nonzero(usable)
        is_tissue = (
            not (is_wide or stands_out)
            or np.ptp(colour) > 25
            or _has_nuclei(rgb, grey < level - 20, area, mpp)
            or (tinted and _beside_clearer(smooth, flat & ~white & (grey >= level + 5), area, colour))
            or ((bluish or (tinted and has_white)) and not _has_section(smooth, colour, usable, mpp))
        )
        if not is_tissue:
            return colour
        floor = level
    return np.full(3, 255.0) if has_white else None


def _beside_clearer(smooth: np.ndarray, brighter: np.ndarray, area: np.ndarray, colour: np.ndarray) -> bool:
    """Whether a fair share of the flat area is brighter and less tinted, and so more like glass."""
    tint = np.ptp(cv2.mean(smooth, brighter.view(np.uint8))[:3])
    return bool(np.count_nonzero(brighter) > np.count_nonzero(area) / 50 and tint < np.ptp(colour) - 2)


def _has_nuclei(rgb: np.ndarray, dark: np.ndarray, area: np.ndarray, mpp: float) -> bool:
    """Whether a flat area is dotted with small dark spots that have a colour, as dust has not."""
    labels, stats = pieces(~area)
    spots = np.zeros(len(stats), bool)
    least, most = _extremes(rgb)
    spots[labels[dark & (most - least > 8)]] = True
    spots &= stats[:, cv2.CC_STAT_AREA] * mpp**2 < 5_000
    return bool(spots.sum() > max(8, NUCLEI_PER_MM2 * np.count_nonzero(area) * mpp**2 / 1e6))


def _has_section(smooth: np.ndarray, background: np.ndarray, usable: np.ndarray, mpp: float) -> bool:
    """Whether a wide counterstained body lies on a tinted background, which is then glass and not tissue itself."""
    red, green, blue = cv2.split(optical_density(smooth, background))
    counterstained = usable & (green > TISSUE_OD) & (blue < np.maximum(red, green))
    return bool(opened(closed(counterstained, 8 / mpp), 60 / mpp).any())


def _without_debris(mask: np.ndarray, coloured: np.ndarray, mpp: float) -> np.ndarray:
    """Drop specks, and small or thin pieces with no colour: dust, scratches and the rims of bubbles."""
    labels, stats = pieces(mask)
    area = stats[:, cv2.CC_STAT_AREA] * mpp**2
    area[0] = 0
    has_colour = np.bincount(labels[coloured & mask], minlength=len(area)) * mpp**2 > 0.25 * area
    is_wide = np.bincount(labels[opened(mask, 60 / mpp)], minlength=len(area)) * mpp**2 > np.maximum(0.5 * area, 30_000)
    return ((area >= min(MIN_FRAGMENT_UM2, max(area.max() / 20, 500))) & (has_colour | is_wide)).take(labels)
