"""Pictures of volumes, at a size fit for a page."""

import cv2
import numpy as np
from matplotlib.axes import Axes

from helpers import plots
from helpers.volumes.patches import read_patches
from helpers.volumes.survey import Specimen

MAX_SIDE_PX = 640


def plane_picture(specimen: Specimen, depth: int) -> tuple[np.ndarray, int]:
    """Return a whole plane as RGB, and the voxels that one of its pixels spans."""
    volume = specimen.volume
    step = -(-max(volume.shape[1:]) // MAX_SIDE_PX)
    rows, columns = (side // step * step for side in volume.shape[1:])
    band, parts = volume.rows_at_once(8, step), []
    for top in range(0, rows, band):
        rgb = specimen.survey.rgb(volume.read((depth, top, 0), (1, min(band, rows - top), columns))[0])
        parts.append(
            cv2.resize(np.ascontiguousarray(rgb), None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
        )
    return np.concatenate(parts), step


def cuboid_picture(specimen: Specimen, corner: np.ndarray) -> np.ndarray:
    """Return a cuboid (depth, rows, columns, 3) as the encoder gets it."""
    return specimen.survey.rgb(next(read_patches(specimen, corner[None], specimen.sampling.patch)))


def show_cut(ax: Axes, image: np.ndarray, specimen: Specimen, title: str, *, step: int = 1, side: bool = False) -> None:
    """Draw a plane, or a cut along depth if `side`, in true proportion and with a scale bar if its size is known."""
    if (voxel := specimen.volume.voxel_um) is None:
        ax.imshow(image)
        ax.set_title(title)
        ax.set_axis_off()
    else:
        plots.show_image(ax, image, voxel[2] * step, title, aspect=voxel[0 if side else 1] / voxel[2])


def patch_map(
    specimen: Specimen, corners: np.ndarray, values: np.ndarray, depth: int, shape: tuple[int, ...], step: int
) -> np.ndarray:
    """Return the mean value of the cuboids over each pixel of a `plane_picture`: NaN outside them or the tissue."""
    survey, (deep, high, wide) = specimen.survey, specimen.sampling.patch
    total, count = np.zeros((2, *shape[:2]))
    here = (corners[:, 0] <= depth) & (depth < corners[:, 0] + deep)
    for (_, top, left), value in zip(corners[here], values[here], strict=True):
        window = np.s_[top // step : -(-(top + high) // step), left // step : -(-(left + wide) // step)]
        total[window] += value
        count[window] += 1
    tissue = survey.tissue[np.abs(survey.planes - depth).argmin()]
    cells = (
        np.minimum(np.arange(n) * step // survey.cell, most - 1) for n, most in zip(shape, tissue.shape, strict=False)
    )
    return total / np.where((count > 0) & tissue[np.ix_(*cells)], count, np.nan)
