"""A first look at a slide: its overview, tissue, stains and flags. Every analysis starts from it."""

from dataclasses import dataclass

import cv2
import numpy as np

from helpers.errors import SlideError
from helpers.slides.masks import block_totals, stretched
from helpers.slides.reader import Slide
from helpers.slides.stains import DAB, HAEMATOXYLIN, Stains, estimate_stains
from helpers.slides.tissue import Tissue, find_tissue
from helpers.threads import prefetch

WORKING_MPP = 0.5  # the papers' 20x
MIN_SIDE_UM = 40
MAX_CELLS = 16_000_000
PATCH_PX, N_PATCHES = 128, 32


@dataclass(frozen=True)
class Survey:
    """Slides are measured in pixels of `mpp`. Masks and the overview are kept in cells of `cell_px` such pixels."""

    mpp: float
    shape: tuple[int, int]  # in pixels of `mpp`
    cell_px: int
    overview: np.ndarray
    tissue: np.ndarray
    marks: np.ndarray
    stains: Stains
    flags: tuple[str, ...]

    @property
    def cell_um(self) -> float:
        return self.mpp * self.cell_px

    def area_mm2(self, cells: np.ndarray) -> float:
        """Return the area of a mask of cells. Those in the last row and column may be cut by the slide's edge."""
        tall, wide = (
            np.minimum(self.cell_px, n - self.cell_px * np.arange(m))
            for n, m in zip(self.shape, cells.shape, strict=True)
        )
        per_row = np.count_nonzero(cells, axis=1) * self.cell_px - cells[:, -1] * (self.cell_px - wide[-1])
        return float(per_row @ tall) * self.mpp**2 / 1e6


def survey(slide: Slide) -> Survey:
    """Survey a slide, or raise `SlideError` if it is blank, damaged or not stained by immunohistochemistry."""
    if (side_um := max(slide.shape) * slide.mpp) < MIN_SIDE_UM:
        raise SlideError(f"the image is only {side_um:.0f} µm across, too small to tell tissue from glass.")
    mpp, cell_px, overview, tissue = locate_tissue(slide)
    area_mm2 = np.count_nonzero(tissue.mask) * (mpp * cell_px) ** 2 / 1e6
    if area_mm2 == 0 or (area_mm2 < 0.01 and tissue.mask.mean() < 0.001):
        raise SlideError("no tissue was found: the slide is blank, or too faint to tell from glass.")
    stains = estimate_stains(_sample(slide, mpp, cell_px, overview, tissue), tissue.glass_rgb)
    flags = {
        "no clear glass was found, so the whole image counts as tissue": not tissue.glass_seen,
        "pen or a coverslip edge was left out": tissue.marks.any(),
        "a long dark band was kept: if it is pen or a fold, outline it as Exclude": tissue.doubtful_band,
        "under 0.5 mm² of tissue": area_mm2 < 0.5,
        "no chromogen was seen": stains.colour == "none",
        "the chromogen is red, and was measured as red": stains.colour == "red",
        "coarser than 20x, so thin threads may be missed": slide.mpp > 0.75,
        "the mpp column differs from the file": slide.file_mpp and abs(slide.mpp / slide.file_mpp - 1) > 0.05,
    }
    raised = tuple(flag for flag, holds in flags.items() if holds)
    return Survey(mpp, slide.shape_at(mpp), cell_px, overview, tissue.mask, tissue.marks, stains, raised)


def locate_tissue(slide: Slide) -> tuple[float, int, np.ndarray, Tissue]:
    """Return the working pixel size, the cell size in those pixels, the overview in cells, and its tissue."""
    mpp = slide.exact_mpp(WORKING_MPP)
    rows, columns = slide.shape_at(mpp)
    cell_px = 1 if mpp > 0.75 else 2
    # Cells grow to about 8 µm while 750 still span the slide, and further only to keep memory flat.
    while (cell_px * mpp < 5.7 and max(rows, columns) >= 1500 * cell_px) or rows * columns > MAX_CELLS * cell_px**2:
        cell_px *= 2
    overview = _read_whole(slide, mpp * cell_px)
    return mpp, cell_px, overview, find_tissue(overview, mpp * cell_px)


def _read_whole(slide: Slide, mpp: float) -> np.ndarray:
    whole = np.empty((*slide.shape_at(mpp), 3), np.uint8)
    side = int(np.clip(4096 * slide.mpp / mpp, 32, 512))

    def fill(corner: tuple[int, int]) -> None:
        part = whole[corner[0] : corner[0] + side, corner[1] : corner[1] + side]
        part[:] = slide.read(*corner, *part.shape[:2], mpp=mpp)

    list(prefetch(fill, [(top, left) for top in range(0, len(whole), side) for left in range(0, whole.shape[1], side)]))
    return whole


def _sample(slide: Slide, mpp: float, cell_px: int, overview: np.ndarray, tissue: Tissue) -> np.ndarray:
    """Return tissue pixels from patches spread evenly, and from a few of the most stained, in case stain is rare."""
    step = max(1, PATCH_PX // cell_px)
    standard = Stains(tissue.glass_rgb, HAEMATOXYLIN, DAB, "none")
    cover = block_totals(tissue.mask, step)
    stain = block_totals(cv2.subtract(standard.milli_density(overview), 50) * tissue.mask, step).ravel()  # type: ignore[call-overload]
    candidates = np.flatnonzero(cover >= cover.max() / 2)
    spread = candidates[np.linspace(0, len(candidates) - 1, N_PATCHES).astype(int)]
    darkest = candidates[np.argsort(-stain[candidates], kind="stable")[: N_PATCHES // 4]]
    rows, columns = slide.shape_at(mpp)

    def pixels(patch: int) -> np.ndarray:
        top, left = (at * step * cell_px for at in divmod(int(patch), cover.shape[1]))
        ys, xs = np.arange(top, min(top + PATCH_PX, rows)), np.arange(left, min(left + PATCH_PX, columns))
        inside = stretched(tissue.mask, ys // cell_px, xs // cell_px)
        return slide.read(top, left, len(ys), len(xs), mpp=mpp)[inside][::3]

    return np.concatenate(list(prefetch(pixels, np.union1d(spread, darkest))))
