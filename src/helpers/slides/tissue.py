"""Telling tissue from glass, unscanned areas and pen, on an overview of 1 to 8 µm a pixel.

No threshold follows the slide's histogram, since that would move with the stain load. Tissue is whatever is a
little darker than this slide's glass and has either colour or texture.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from helpers.errors import SlideError
from helpers.slides.masks import closed, grown, opened, pieces, without_small
from helpers.slides.stains import optical_density

TISSUE_OD = 0.012  # above glass; pale white matter has 0.02 to 0.03
FLAT_LEVELS = 1.2  # glass varies by less than this, as a local standard deviation in grey levels
FILLED_HOLE_UM2 = 8_000  # a vessel 100 µm across
MIN_FRAGMENT_UM2 = 5_000
NUCLEI_PER_MM2 = 60  # brain has hundreds; dust on glass has a few
PEN_WIDTH_UM, PEN_LENGTH_UM = 24, 250


@dataclass(frozen=True)
class Tissue:
    mask: np.ndarray
    marks: np.ndarray  # pen strokes and coverslip edges, which are left out of `mask`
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
    marks = _marks(smooth, mpp) & ~unscanned
    usable = ~unscanned & ~marks
    glass = _glass(smooth, grey, (texture < FLAT_LEVELS) & usable, usable, mpp)
    if glass is None:
        # The brightest channel of the palest tissue is the nearest thing to glass in view.
        return Tissue(usable, marks, np.full(3, np.percentile(brightest[usable], 99.5)), glass_seen=False)

    density = optical_density(smooth, glass)
    least, most = _extremes(density)
    contrast = cv2.transform(density, np.full((1, 3), 1 / 3))
    coloured = most - least > np.maximum(0.007, 0.12 * contrast)
    textured = _local_mean(texture > FLAT_LEVELS, 80 / mpp) > 0.3
    mask = usable & (
        ((contrast > TISSUE_OD) & (coloured | textured)) | ((contrast > TISSUE_OD / 2) & (texture > 2 * FLAT_LEVELS))
    )
    mask = ~without_small(~closed(mask, 16 / mpp), FILLED_HOLE_UM2 / mpp**2) & usable
    return Tissue(_without_debris(mask, coloured, mpp), marks, glass, glass_seen=True)


def _extremes(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    red, green, blue = cv2.split(image)
    return np.minimum(np.minimum(red, green), blue), np.maximum(np.maximum(red, green), blue)


def _local_mean(image: np.ndarray, width: float) -> np.ndarray:
    side = max(3, int(width) // 2 * 2 + 1)
    return cv2.blur(image.astype(np.float32, copy=False), (side, side))


def _local_deviation(grey: np.ndarray, mpp: float) -> np.ndarray:
    """Return the standard deviation within about 16 µm, after smoothing away sensor noise."""
    centred: np.ndarray = grey.astype(np.float32) - 240
    if mpp < 3:
        centred = cv2.GaussianBlur(centred, (0, 0), 1.2 / mpp)
    return np.sqrt(np.maximum(_local_mean(centred**2, 16 / mpp) - _local_mean(centred, 16 / mpp) ** 2, 0))


def _glass(smooth: np.ndarray, grey: np.ndarray, flat: np.ndarray, usable: np.ndarray, mpp: float) -> np.ndarray | None:
    """Return the colour of the commonest flat, light area that is not pale tissue, or None."""
    flat = opened(flat & (grey > 140), 8 / mpp)
    white = flat & (grey >= 254)  # scanners pad with white, so it counts as glass only if nothing else does
    enough = min(max(0.002 * flat.size, 1000 / mpp**2), flat.size / 2)
    counts = np.bincount(grey[flat & ~white], minlength=256).astype(float)
    peaks = gaussian_filter1d(counts, 1)
    common = np.convolve(counts, np.ones(7), "same") > enough
    levels = np.flatnonzero(common & (peaks == maximum_filter1d(peaks, 9))).tolist()
    floor = 0
    for level in sorted(levels, key=lambda level: -peaks[level]):
        if level < floor:
            continue
        area = flat & (grey >= level - 3) & (grey <= min(level + 3, 253))
        colour = np.array(cv2.mean(smooth, area.view(np.uint8))[:3])
        tinted, bluish = np.ptp(colour) >= 4, colour[2] - colour[:2].max() >= 4 and level < 238
        is_wide = np.count_nonzero(opened(area, 60 / mpp)) > np.count_nonzero(area) / 3
        stands_out = not tinted and np.count_nonzero(grey[usable] < level - 6) > 0.6 * np.count_nonzero(usable)
        is_tissue = (
            not (is_wide or stands_out)
            or _has_nuclei(grey, area, level, mpp)
            or (tinted and max(levels) >= level + 5)
            or (bluish and not _has_section(smooth, colour, usable, mpp))
        )
        if not is_tissue:
            return colour
        floor = level
    return np.full(3, 255.0) if np.count_nonzero(white) > enough else None


def _has_nuclei(grey: np.ndarray, area: np.ndarray, level: int, mpp: float) -> bool:
    """Whether a flat area is dotted with small dark spots."""
    labels, stats = pieces(~area)
    spots = np.zeros(len(stats), bool)
    spots[labels[grey < level - 20]] = True
    spots &= stats[:, cv2.CC_STAT_AREA] * mpp**2 < 5_000
    return bool(spots.sum() > max(8, NUCLEI_PER_MM2 * np.count_nonzero(area) * mpp**2 / 1e6))


def _has_section(smooth: np.ndarray, background: np.ndarray, usable: np.ndarray, mpp: float) -> bool:
    """Whether a wide counterstained body lies on a bluish background, which is then glass and not tissue itself."""
    red, green, blue = cv2.split(optical_density(smooth, background))
    counterstained = usable & (green > TISSUE_OD) & (blue < np.maximum(red, green))
    return bool(opened(closed(counterstained, 8 / mpp), 60 / mpp).any())


def _marks(smooth: np.ndarray, mpp: float) -> np.ndarray:
    """Return long strokes that are dark and even in a colour that no stain has, and thin straight grey lines."""
    red, green, blue = cv2.split(optical_density(smooth, np.full(3, 240.0)))
    most, least = np.maximum(np.maximum(red, green), blue), np.minimum(np.minimum(red, green), blue)
    grey = least > 0.8 * most
    inks = {
        "black": grey & (least > 0.45),
        "blue": (red > 0.35) & (red > 0.9 * green) & (blue < 0.55 * red),
        "green": (red > 0.2) & (green < 0.75 * red) & (green < 1.1 * blue),
        "red": (green > 0.45) & (red < 0.25 * green) & (blue > 0.75 * green) & (blue < 1.15 * green),
    }
    marks = np.zeros(most.shape, np.uint8)
    for inside, box in _long_pieces(opened(np.logical_or.reduce(list(inks.values())), PEN_WIDTH_UM / mpp), mpp):
        depth = most[box][inside]
        if np.median(np.abs(depth - _local_mean(most[box], 20 / mpp)[inside])) < 0.05 * np.median(depth):
            marks[box][inside] = 1
    for line in (grey & (least > 0.1), inks["black"]):
        for inside, box in _long_pieces(line, mpp):
            width, length = sorted(cv2.minAreaRect(cv2.findNonZero(inside.view(np.uint8)))[1])
            if width * mpp < 150 and length > 10 * width:
                marks[box][inside] = 1
    return grown(marks.view(bool), max(1, 8 / mpp))


def _long_pieces(mask: np.ndarray, mpp: float) -> list[tuple[np.ndarray, tuple[slice, slice]]]:
    """Return the mask and bounding box of each piece that is as long as a pen stroke."""
    if not mask.any():
        return []
    labels, stats = pieces(mask)
    found = []
    for label in np.flatnonzero(np.hypot(stats[1:, 2], stats[1:, 3]) * mpp > PEN_LENGTH_UM) + 1:
        left, top, width, height, _ = stats[label]
        box = np.s_[top : top + height, left : left + width]
        found.append((labels[box] == label, box))
    return found


def _without_debris(mask: np.ndarray, coloured: np.ndarray, mpp: float) -> np.ndarray:
    """Drop specks, and small or thin pieces with no colour: dust, scratches and the rims of bubbles."""
    labels, stats = pieces(mask)
    area = stats[:, cv2.CC_STAT_AREA] * mpp**2
    area[0] = 0
    has_colour = np.bincount(labels[coloured & mask], minlength=len(area)) * mpp**2 > 0.25 * area
    is_wide = np.bincount(labels[opened(mask, 60 / mpp)], minlength=len(area)) * mpp**2 > np.maximum(0.5 * area, 30_000)
    return ((area >= min(MIN_FRAGMENT_UM2, max(area.max() / 20, 500))) & (has_colour | is_wide)).take(labels)
