"""A slide's region map: one code for each cell of its survey."""

from typing import NamedTuple

import numpy as np
import shapely

from helpers.errors import SlideError
from helpers.slides.annotations import Regions
from helpers.slides.geometry import Feature, rasterise, trace
from helpers.slides.tiles import Section
from helpers.vocabulary import REGION_CODES as CODES

OUTSIDE, UNASSIGNED = 0, 1  # OUTSIDE is glass, or tissue outlined as `exclude`
CORTEX, WHITE_MATTER = CODES["cortex"], CODES["white_matter"]
QUPATH_CLASSES = {"tissue": "Tissue", "cortex": "Cortex", "white_matter": "White matter"}


class StainMaps(NamedTuple):
    """What is kept of a measured slide, for each cell of its survey."""

    region_map: np.ndarray
    stained: np.ndarray  # the stained share
    cell_um: float


def cell_in_pixels(section: Section) -> tuple[float, float]:
    """Return a survey cell's height and width in full-resolution pixels."""
    down, across = section.slide.sides_um
    return section.survey.cell_um / down, section.survey.cell_um / across


def drawn_map(section: Section, drawn: Regions | None) -> np.ndarray:
    """Return the uint8 region map that the outlines give. Glass inside an outline stays outside every region."""
    tissue = section.survey.tissue
    region_map = tissue.astype(np.uint8)
    for name, outline in (drawn.outlines if drawn else {}).items():
        inside = rasterise(outline, tissue.shape, cell_in_pixels(section)) & tissue
        on_slide = outline.intersection(shapely.box(0, 0, *section.slide.shape[::-1])).area > outline.area / 2
        if name in CODES and not (on_slide and inside.any()):
            raise SlideError(
                f"its {name} outline lies off the tissue. Check that the regions file is this slide's, at full size."
            )
        region_map[inside] = CODES.get(name, OUTSIDE)
    if not region_map.any():
        raise SlideError("all of its tissue is outlined as excluded.")
    return region_map


def region_masks(region_map: np.ndarray) -> dict[str, np.ndarray]:
    """Return `tissue`, and those of `cortex` and `white_matter` that the map holds."""
    masks = {"tissue": region_map != OUTSIDE} | {name: region_map == code for name, code in CODES.items()}
    return {name: mask for name, mask in masks.items() if mask.any()}


def region_features(section: Section, region_map: np.ndarray) -> list[Feature]:
    """Return a map's regions as outlines for `write_geojson`."""
    return [
        (QUPATH_CLASSES[name], trace(mask, cell_in_pixels(section)), {"area_mm2": section.survey.area_mm2(mask)})
        for name, mask in region_masks(region_map).items()
    ]
