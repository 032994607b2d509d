"""Between masks and outlines, and out to GeoJSON for QuPath."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import shapely
from shapely import affinity

from helpers.files import atomic

Feature = tuple[str, shapely.Geometry, Mapping[str, float]]  # class, outline in x, y pixels, measurements


def rasterise(outline: shapely.Geometry, shape: tuple[int, ...], cell_px: tuple[float, float]) -> np.ndarray:
    """Return the cells whose centres lie in a valid outline. `cell_px` is a cell's height and width in its pixels."""
    points, ring = shapely.get_coordinates(shapely.get_rings(shapely.get_parts(outline)), return_index=True)
    xs, ys = (points / cell_px[::-1] - 0.5).T
    edge = np.flatnonzero(ring[:-1] == ring[1:])
    first, last = (
        np.clip(np.ceil(pick(ys[edge], ys[edge + 1])), 0, shape[0]).astype(int) for pick in (np.minimum, np.maximum)
    )
    # Each edge flips inside and outside on every row that it crosses, from the crossing rightwards.
    n = last - first
    edge, row = np.repeat(edge, n), np.arange(n.sum()) - np.repeat(np.cumsum(n) - n - first, n)
    crossing = xs[edge] + (row - ys[edge]) * (xs[edge + 1] - xs[edge]) / (ys[edge + 1] - ys[edge])
    flips = np.zeros((shape[0], shape[1] + 1), bool)
    np.logical_xor.at(flips, (row, np.clip(np.ceil(crossing), 0, shape[1]).astype(int)), True)
    return np.logical_xor.accumulate(flips[:, :-1], axis=1)


def trace(
    mask: np.ndarray, cell_px: tuple[float, float] = (1, 1), corner: tuple[int, int] = (0, 0)
) -> shapely.Geometry:
    """Return a valid outline with exactly the area of a mask's cells. `corner` is the mask's row and column."""
    row, column = np.nonzero(np.diff(mask, axis=1, prepend=False, append=False))
    runs = shapely.box(column[::2], row[::2], column[1::2], row[::2] + 1)
    outline = shapely.simplify(shapely.union_all(runs), 0)
    tall, wide = cell_px
    return affinity.affine_transform(outline, (wide, 0, 0, tall, corner[1] * wide, corner[0] * tall))


def write_geojson(path: Path, features: Iterable[Feature], *, object_type: str = "annotation") -> None:
    """Write outlines or points as QuPath `annotation` or `detection` objects, leaving out any that are empty."""
    collection = [
        {
            "type": "Feature",
            "geometry": json.loads(shapely.to_geojson(outline)),
            "properties": {
                "objectType": object_type,
                "classification": {"name": name},
                "measurements": {key: float(value) for key, value in measurements.items() if np.isfinite(value)},
            },
        }
        for name, outline, measurements in features
        if not outline.is_empty
    ]
    with atomic(path) as scratch:
        scratch.write_text(json.dumps({"type": "FeatureCollection", "features": collection}), encoding="utf-8")
