"""Shape features of 100,000 aggregates, from a label image, against scikit-image's `regionprops_table`."""

import numpy as np
import pandas as pd
from _timing import side_by_side
from skimage.measure import label, regionprops_table

from helpers.simulate.section import draw_anatomy
from helpers.simulate.tau_slides import DISEASES, draw_tau
from helpers.tau.objects import Objects
from helpers.tau.shapes import outline_features, shape_features

N = 100_000
SHARED = {
    "area": "area_um2",
    "axis_major_length": "major_axis_um",
    "axis_minor_length": "minor_axis_um",
    "eccentricity": "eccentricity",
    "solidity": "solidity",
}

rng = np.random.default_rng(7)
masks = [draw_tau(draw_anatomy((3072, 4096), rng), disease, rng)[1] > 0 for disease in DISEASES.values()]
labels = label(np.tile(np.vstack(masks), (1, 10)))
kept = np.flatnonzero(np.bincount(labels.ravel()) >= 30)[1 : N + 1]
assert len(kept) == N
renumbered = np.zeros(labels.max() + 1, np.int32)
renumbered[kept] = np.arange(1, N + 1)
labels = renumbered[labels]
labels = labels[: np.flatnonzero(labels.any(axis=1))[-1] + 1]


def peer() -> pd.DataFrame:
    return pd.DataFrame(regionprops_table(labels, properties=list(SHARED)))


np.testing.assert_allclose(
    shape_features(Objects.of(labels), 1)[list(SHARED.values())], peer()[list(SHARED)], atol=1e-5
)
side_by_side(
    "Area, axes, eccentricity, solidity", lambda: outline_features(Objects.of(labels), 1), peer, N, "objects", 1
)
side_by_side("All nine, against the peer's five", lambda: shape_features(Objects.of(labels), 1), peer, N, "objects", 1)
