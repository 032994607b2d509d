"""The DAB mask and slide-to-burden, against OpenSlide with scikit-image on as many cores.

python benchmarks/burden.py [SLIDE]    # without one, a simulated 8192 px section
"""

import tempfile
from pathlib import Path

import numpy as np
import openslide
from _timing import side_by_side, slide_to_time
from skimage.color import separate_stains

from helpers.slides.reader import Slide
from helpers.slides.regions import drawn_map
from helpers.slides.scan import Section
from helpers.slides.survey import survey
from helpers.slides.threads import ahead
from helpers.tau.burden import measure_burden

scratch = tempfile.TemporaryDirectory()
path = slide_to_time(Path(scratch.name))

# The peer is handed our tissue mask and stain vectors for nothing. Our time includes finding them.
with Slide(path) as slide:
    found, (rows, columns) = survey(slide), slide.shape
    rgb = slide.read(rows // 2 - 1024, columns // 2 - 1024, 2048, 2048, mpp=slide.mpp)
    assert found.mpp == slide.mpp, "give a 20x slide"
stains, cell = found.stains, found.cell_px
unmixing = np.linalg.inv([stains.counterstain, stains.chromogen, np.cross(stains.counterstain, stains.chromogen)])
cut = (0.25 + np.log10(255 / stains.glass_rgb) @ unmixing[:, 1]) / 6


def peer_mask(pixels: np.ndarray) -> np.ndarray:
    return separate_stains(pixels, unmixing)[..., 1] >= cut


def peer_burden() -> float:
    def count(corner: tuple[int, int]) -> tuple[int, int]:
        cells = found.tissue[corner[0] // cell :, corner[1] // cell :][: 1024 // cell, : 1024 // cell]
        if not cells.any():
            return 0, 0
        tissue = cells.repeat(cell, 0).repeat(cell, 1)
        pixels = np.asarray(peer_slide.read_region(corner[::-1], 0, tissue.shape[::-1]))[..., :3]
        return np.count_nonzero(peer_mask(pixels) & tissue), np.count_nonzero(tissue)

    with openslide.OpenSlide(path) as peer_slide:
        stained, total = np.sum(
            list(ahead(count, [(y, x) for y in range(0, rows, 1024) for x in range(0, columns, 1024)])), axis=0
        )
    return stained / total


def our_burden() -> float:
    with Slide(path) as slide:
        section = Section(slide, survey(slide))
        return measure_burden(section, drawn_map(section, None), 0.25).table["burden"][0]


assert (stains.mask(rgb, 0.25) == peer_mask(rgb)).mean() > 0.998
np.testing.assert_allclose(our_burden(), peer_burden(), rtol=0.02)
side_by_side("DAB mask", lambda: stains.mask(rgb, 0.25), lambda: peer_mask(rgb), rgb[..., 0].size / 1e6, "Mpx")
side_by_side("Slide file to burden", our_burden, peer_burden, rows * columns / 1e6, "Mpx")
