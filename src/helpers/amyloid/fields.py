"""Fields of view: the densest squares of a slide that do not overlap."""

import cv2
import numpy as np
import pandas as pd

STEP = 16  # cells between the fields that are tried, as in the paper


def densest_fields(rows: np.ndarray, columns: np.ndarray, tissue: np.ndarray, side: int, n: int) -> pd.DataFrame:
    """Return up to `n` fields of `side` cells over a tissue mask, given the cell of each deposit.

    The densest is taken, then the densest that does not overlap it, and so on; of equals, the one with most tissue.
    A field holds some tissue and stays within the slide. Columns: `rank`, `top`, `left`, `height`, `width`, `count`
    and `tissue`, in cells.
    """
    height, width = (min(side, n_cells) for n_cells in tissue.shape)
    tops, lefts = (np.union1d(np.arange(0, last, STEP), [last]) for last in np.subtract(tissue.shape, (height, width)))

    def totals(cells: np.ndarray) -> np.ndarray:
        sums = cv2.integral(cells)
        bands = sums[tops + height] - sums[tops]
        return bands[:, lefts + width] - bands[:, lefts]

    deposits = np.zeros(tissue.shape, np.uint8)
    np.add.at(deposits, (rows, columns), 1)
    counts, covered = totals(deposits), totals(tissue.astype(np.uint8))
    merit = np.where(covered > 0, counts + covered / (height * width + 1), -1)
    found: list[tuple[int, ...]] = []
    while len(found) < n and merit.max() >= 0:
        i, j = np.unravel_index(merit.argmax(), merit.shape)
        found.append((len(found) + 1, tops[i], lefts[j], height, width, counts[i, j], covered[i, j]))
        merit[np.ix_(abs(tops - tops[i]) < height, abs(lefts - lefts[j]) < width)] = -1
    return pd.DataFrame(found, columns=["rank", "top", "left", "height", "width", "count", "tissue"])
