"""Tau burden: the share of a region's pixels that are stained."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import cv2
import numba
import numpy as np
import pandas as pd

from helpers.slides.regions import CODES, CORTEX, WHITE_MATTER, StainMaps, region_masks
from helpers.slides.tiles import TILE_PX, Section
from helpers.tau.segment import Segmented, scan_segmented

if TYPE_CHECKING:
    from helpers.tau.unet import UNet

THRESHOLDS = np.arange(10, 65, 5) / 100  # for the sensitivity curve
_STEP = 50  # thousandths of density in one bin of the histogram


@dataclass(frozen=True)
class Burden:
    table: pd.DataFrame  # region, area_mm2, burden
    sensitivity: pd.DataFrame  # region, threshold, burden
    stained: np.ndarray  # the stained share of each survey cell, as float16


def measure_burden(
    section: Section, region_map: np.ndarray, threshold: float, unet: "UNet | None" = None, tile_px: int = TILE_PX
) -> Burden:
    """Count the stained pixels in each region of `region_map`, in one pass over the slide."""
    survey, cell = section.survey, section.survey.cell_px

    def count(part: Segmented) -> tuple[int, int, np.ndarray, np.ndarray]:
        tile = part.tile
        return (
            tile.top // cell,
            tile.left // cell,
            *_count(part.stained, part.milli_density, region_map, tile.top, tile.left, cell),
        )

    counts, histogram = np.zeros(region_map.shape, np.int32), np.zeros((4, 16), np.int64)
    for row, column, cells, by_density in scan_segmented(section, count, region_map, threshold, unet, tile_px):
        counts[row : row + len(cells), column : column + cells.shape[1]] += cells
        histogram += by_density
    table, sensitivity = [], []
    for region, mask in region_masks(region_map).items():
        bins = histogram[CODES[region]] if region in CODES else histogram.sum(axis=0)
        table.append((region, survey.area_mm2(mask), counts.sum(where=mask, dtype=np.int64) / bins.sum()))
        sensitivity += [(region, cut, bins[round(cut * 1000 / _STEP) :].sum() / bins.sum()) for cut in THRESHOLDS]
    return Burden(
        pd.DataFrame(table, columns=["region", "area_mm2", "burden"]),
        pd.DataFrame(sensitivity, columns=["region", "threshold", "burden"]),
        (counts.astype(np.float32) / cell**2).astype(np.float16),
    )


def burden_rows(slide_id: str, burden: Burden, regions_from: str, method: str, threshold: float) -> pd.DataFrame:
    """Return a slide's burdens with how they were measured, as rows of a result table."""
    rows = burden.table.assign(regions_from=regions_from, method=method, dab_threshold=threshold)
    rows.insert(0, "slide_id", slide_id)
    return rows


@numba.njit(nogil=True, cache=True)
def _count(
    stained: np.ndarray, density: np.ndarray, region_map: np.ndarray, top: int, left: int, cell: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return a tile's stained pixels by cell, and its histogram of density by region code."""
    height, width = stained.shape
    first_row, first_column = top // cell, left // cell
    cells = np.zeros(
        ((top + height - 1) // cell - first_row + 1, (left + width - 1) // cell - first_column + 1), np.int32
    )
    histograms = np.zeros(
        (4, 4, 16), np.int64
    )  # neighbours often share a bin, and four copies let them overlap in time
    for y in range(height):
        row = (top + y) // cell
        for column in range(cells.shape[1]):
            code = region_map[row, first_column + column]
            if code:
                start, total = (first_column + column) * cell - left, 0
                for x in range(np.uint64(max(start, 0)), np.uint64(min(start + cell, width))):
                    total += stained[y, x]
                    histograms[x & np.uint64(3), code, min(density[y, x] // np.uint16(_STEP), np.uint16(15))] += 1
                cells[row - first_row, column] += total
    return cells, histograms.sum(axis=0)


def depth_profile(maps: StainMaps, step_um: float, n_steps: int) -> pd.DataFrame:
    """Return `burden` by `distance_um` from the gray–white boundary, which is negative in cortex.

    Bands under 0.005 mm² are left out. The table is empty unless the map's cortex and white matter touch.
    """
    region_map, stained, cell_um = maps
    cortex, white = region_map == CORTEX, region_map == WHITE_MATTER
    to_white, to_cortex = (cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 5) for mask in (white, cortex))
    touching = cortex.any() and white.any() and to_white[cortex].min() * cell_um < step_um
    distance = (np.where(cortex, 0.5 - to_white, to_cortex - 0.5).clip(-1e6, 1e6)) * cell_um
    near = (cortex | white) & (np.abs(distance) < step_um * n_steps) & touching
    band = np.floor(distance[near] / step_um).astype(int) + n_steps
    cells, total = np.bincount(band), np.bincount(band, stained[near])
    kept = np.flatnonzero(cells * cell_um**2 >= 5_000)
    return pd.DataFrame({"distance_um": (kept - n_steps + 0.5) * step_um, "burden": total[kept] / cells[kept]})
