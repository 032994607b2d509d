"""Operations on boolean masks, with sizes in pixels."""

import cv2
import numpy as np


def _morph(operation: int, mask: np.ndarray, width: float) -> np.ndarray:
    side = int(width) // 2 * 2 + 1
    if side < 3 or not mask.any():
        return mask
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
    return cv2.morphologyEx(np.ascontiguousarray(mask).view(np.uint8), operation, disc).view(bool)


def opened(mask: np.ndarray, width: float) -> np.ndarray:
    """Return the parts of a mask that are at least `width` across."""
    return _morph(cv2.MORPH_OPEN, mask, width)


def closed(mask: np.ndarray, width: float) -> np.ndarray:
    """Return a mask with its gaps of up to `width` bridged."""
    return _morph(cv2.MORPH_CLOSE, mask, width)


def grown(mask: np.ndarray, by: float) -> np.ndarray:
    return _morph(cv2.MORPH_DILATE, mask, 2 * by + 1)


def pieces(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the 8-connected labels, and each label's left, top, width, height and area. Label 0 is background."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(np.ascontiguousarray(mask).view(np.uint8))
    return labels, stats


def without_small(mask: np.ndarray, area: float) -> np.ndarray:
    """Return a mask less its pieces of under `area` pixels."""
    labels, stats = pieces(mask)
    return mask & (stats[:, cv2.CC_STAT_AREA] >= area).take(labels)


def stretched(cells: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Return `cells` at the given row and column positions, which may repeat and are clipped to its edges."""
    return cells.take(rows, axis=0, mode="clip").take(columns, axis=1, mode="clip")


def local_mean(image: np.ndarray, width: float) -> np.ndarray:
    """Return the float32 mean over a square of about `width`, and at least 3."""
    side = max(3, int(width) // 2 * 2 + 1)
    return cv2.blur(image.astype(np.float32, copy=False), (side, side))


def block_totals(cells: np.ndarray, side: int) -> np.ndarray:
    """Return the float32 sum over each square of `side` cells. Those at the far edges may be smaller."""
    rows, columns = (np.arange(0, n, side) for n in cells.shape)
    return np.add.reduceat(np.add.reduceat(cells, rows, dtype=np.float32), columns, axis=1)
