"""How all the volumes of one modality are cut up, so that their patches compare."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel

from helpers.errors import InputError
from helpers.volumes.raw import Voxel

PUBLISHED_PATCH = (32, 128, 128)
SMALLEST_PATCH = (8, 32, 32)


class Sampling(BaseModel, frozen=True):
    voxel_um: Voxel | None = None  # None: as stored
    patch: tuple[int, int, int] = PUBLISHED_PATCH  # in those voxels
    channels: tuple[int, ...] = ()  # from 1; none means all
    n_planes: int = 64  # the most that are encoded, evenly spaced
    min_tissue: float = 0.25  # of a patch
    background: Literal["auto", "dark", "bright", "none"] = "auto"


def three_sides(values: Sequence[float], parameter: str) -> tuple[Any, ...] | None:
    """Return a parameter of one or three sizes as z, y, x, or None if it is 0 and so left to us."""
    if not any(values):
        return None
    if len(values) not in (1, 3) or not all(values):
        raise InputError(f"{parameter} takes one positive number, or three as z, y, x.")
    return tuple(np.broadcast_to(values, 3).tolist())


def fitting_patch(shapes: Sequence[Sequence[int]]) -> tuple[int, int, int]:
    """Return the paper's patch, halved while the typical volume is under three deep, or three wide and long."""
    depth, rows, columns = np.median(np.array(shapes), axis=0)
    deep, side, _ = PUBLISHED_PATCH
    while deep > SMALLEST_PATCH[0] and 3 * deep > depth:
        deep //= 2
    while side > SMALLEST_PATCH[1] and 3 * side > min(rows, columns):
        side //= 2
    return int(min(deep, depth)), int(min(side, rows)), int(min(side, columns))
