"""Which pixels are tau: a fixed chromogen density, or a U-Net that has learned from one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from helpers.slides.tiles import TILE_PX, Section, Tile, scan
from helpers.threads import Result

if TYPE_CHECKING:
    from helpers.tau.unet import UNet


@dataclass(frozen=True)
class Segmented:
    """The core of one tile. `objects` is `stained` less any cuts between touching neighbours."""

    tile: Tile
    milli_density: np.ndarray
    stained: np.ndarray
    objects: np.ndarray


def segment(section: Section, tile: Tile, threshold: float, unet: "UNet | None" = None) -> Segmented:
    density = section.survey.stains.milli_density(tile.core(tile.rgb))
    if unet is None:
        stained = density >= round(threshold * 1000)
        return Segmented(tile, density, stained, stained)
    stained, objects = unet.masks(tile.rgb, section.survey.stains.glass_rgb)
    return Segmented(tile, density, tile.core(stained), tile.core(objects))


def scan_segmented(
    section: Section,
    work: Callable[[Segmented], Result],
    region_map: np.ndarray,
    threshold: float,
    unet: "UNet | None",
    tile_px: int = TILE_PX,
) -> Iterator[Result]:
    """Yield `work` of each segmented tile that holds a region of `region_map`."""
    if unet is None:
        return scan(
            section, lambda tile: work(segment(section, tile, threshold)), within=region_map > 0, tile_px=tile_px
        )
    tiles = scan(section, lambda tile: tile, within=region_map > 0, tile_px=tile_px, halo_px=unet.halo_px)
    return (work(segment(section, tile, threshold, unet)) for tile in tiles)


def segment_window(
    section: Section, top: int, left: int, side: int, threshold: float, unet: "UNet | None" = None
) -> Segmented:
    """Segment one square, given in the survey's pixels."""
    halo, mpp = unet.halo_px if unet else 0, section.survey.mpp
    rgb = section.slide.read(top - halo, left - halo, side + 2 * halo, side + 2 * halo, mpp=mpp)
    return segment(section, Tile(top, left, side, side, halo, mpp, rgb), threshold, unet)


def threshold_mask(section: Section, threshold: float) -> np.ndarray:
    """Return the tau mask of a whole slide, which must be small enough to hold in memory."""
    survey = section.survey
    return survey.stains.mask(section.slide.read(0, 0, *survey.shape, mpp=survey.mpp), threshold)
