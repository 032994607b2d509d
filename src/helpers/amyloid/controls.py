"""What a detector has to beat, and what it has to stay silent on."""

from dataclasses import replace

import cv2
import numpy as np

from helpers.amyloid.labels import EDGES, LabelledField, centres
from helpers.amyloid.network import ABSORBANCE
from helpers.amyloid.windows import stained_share
from helpers.slides.masks import pieces
from helpers.slides.stains import Stains

MIN_DEPOSIT_UM2 = 100


def rule_deposits(field: LabelledField) -> np.ndarray:
    """Return x and y in µm of the middle of each deposit that the stain rule finds."""
    _, stats = pieces(stained_share(field) > 0.5)
    large = stats[1:][stats[1:, cv2.CC_STAT_AREA] * field.mpp**2 >= MIN_DEPOSIT_UM2]
    return (large[:, :2] + large[:, 2:4] / 2) * field.mpp


def with_shuffled_boxes(field: LabelledField, rng: np.random.Generator) -> LabelledField:
    """Return a field whose boxes have moved to deposits picked at random."""
    deposits, boxes = rule_deposits(field), field.boxes.copy()
    if len(deposits):
        picked = np.resize(rng.permutation(deposits), (len(boxes), 2))
        boxes[EDGES] += np.tile(picked - centres(boxes), 2)
    return replace(field, boxes=boxes)


def darkness(field: LabelledField, cell_um: float) -> np.ndarray:
    """Return heatmaps, in the form of a network's, that say only that darker deposits are more likely to be cored."""
    dark = cv2.LUT(field.rgb, ABSORBANCE)[..., 2] * stained_share(field) / ABSORBANCE[0]
    cells = cv2.resize(dark, None, None, field.mpp / cell_um, field.mpp / cell_um, cv2.INTER_AREA)
    return (cells[..., None] * [255, 0, 0]).round().astype(np.uint8)


def without_chromogen(rgb: np.ndarray, stains: Stains, threshold: float) -> np.ndarray:
    """Return an image whose stained pixels, and those near them, have the colour of its other tissue."""
    stained = cv2.dilate(stains.mask(rgb, threshold / 2).view(np.uint8), np.ones((5, 5), np.uint8)).view(bool)
    rest = rgb[~stained] if not stained.all() else stains.glass_rgb[None]
    return np.where(stained[..., None], np.median(rest[:: 1 + len(rest) // 10_000], axis=0).astype(np.uint8), rgb)
