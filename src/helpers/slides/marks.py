"""Pen strokes and coverslip edges on a slide's overview."""

from collections.abc import Iterator

import cv2
import numpy as np

from helpers.slides.masks import closed, grown, local_mean, opened, pieces
from helpers.slides.stains import optical_density

WIDTH_UM, LENGTH_UM = 24, 250  # the least for a stroke


def find_marks(rgb: np.ndarray, mpp: float) -> tuple[np.ndarray, bool]:
    """Return the marks to leave out, and whether a dark band remains that could be either a mark or a stain."""
    red, green, blue = cv2.split(optical_density(rgb, np.full(3, 240.0)))
    most, least = np.maximum(np.maximum(red, green), blue), np.minimum(np.minimum(red, green), blue)
    grey = least > 0.8 * most
    # Each ink's colour, and how uneven it may be. A colour that tissue can have must be a very even band.
    inks = [
        ((red > 0.2) & (green < 0.75 * red) & (green < 1.1 * blue), 1.0),  # green
        ((least > 0.9 * most) & (least > 0.22), 0.15),  # black, grey
        ((least > 0.75 * most) & (least > 0.4), 0.05),  # brownish black
        ((red > 0.25) & (red > 1.25 * green) & (blue < 0.55 * red), 0.15),  # blue
        ((green > 0.35) & (red > 0.35 * green) & (blue < 0.55 * green), 0.05),  # navy, purple
        ((green > 0.45) & (red < 0.25 * green) & (blue > 0.75 * green) & (blue < 1.15 * green), 0.05),  # red
    ]
    marks = np.zeros(most.shape, bool)
    for ink, allowed in inks:
        for inside, box in _long_pieces(opened(closed(ink, 4 / mpp), WIDTH_UM / mpp), mpp):
            if _unevenness(most[box], inside, mpp) < allowed and (allowed > 0.05 or _is_band(inside)):
                marks[box] |= inside
    for line in (grey & (least > 0.1), grey & (least > 0.45)):
        for inside, box in _long_pieces(line, mpp):
            if _is_straight(inside, mpp):
                marks[box] |= inside
    marks = grown(marks, max(1, 8 / mpp))
    bands = _long_pieces(opened((most > 0.3) & ~marks, WIDTH_UM / mpp), mpp)
    return marks, any(_is_band(inside) and _unevenness(most[box], inside, mpp) < 0.12 for inside, box in bands)


def _long_pieces(mask: np.ndarray, mpp: float) -> Iterator[tuple[np.ndarray, tuple[slice, slice]]]:
    """Yield the mask and bounding box of each piece that is as long as a pen stroke."""
    if mask.any():
        labels, stats = pieces(mask)
        for label in np.flatnonzero(np.hypot(stats[1:, 2], stats[1:, 3]) * mpp > LENGTH_UM) + 1:
            left, top, width, height, _ = stats[label]
            box = np.s_[top : top + height, left : left + width]
            yield labels[box] == label, box


def _unevenness(depth: np.ndarray, inside: np.ndarray, mpp: float) -> float:
    return float(np.median(np.abs(depth - local_mean(depth, 20 / mpp))[inside]) / np.median(depth[inside]))


def _is_band(inside: np.ndarray) -> bool:
    """Whether a piece is at least four times as long as it is wide, however it bends."""
    half_width = cv2.distanceTransform(np.pad(inside, 1).view(np.uint8), cv2.DIST_L2, 5).max()
    return bool(np.count_nonzero(inside) > 4 * (2 * half_width) ** 2)


def _is_straight(inside: np.ndarray, mpp: float) -> bool:
    """Whether a piece is one thin straight line, or a few that cross."""
    image = inside.view(np.uint8)
    width, length = sorted(cv2.minAreaRect(cv2.findNonZero(image))[1])
    if width * mpp < 150 and length > 10 * width:
        return True
    if np.count_nonzero(inside) > 0.15 * width * length:
        return False
    found = cv2.HoughLinesP(image, 1, np.pi / 720, int(LENGTH_UM / mpp / 2), None, LENGTH_UM / mpp, 2)
    on_lines = np.zeros_like(image)
    if found is not None:
        cv2.polylines(on_lines, list(found.reshape(-1, 2, 2)), False, 1, 5)
    return bool(on_lines[inside].mean() > 0.7)
