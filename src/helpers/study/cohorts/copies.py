"""Finding one image under two cases. A model would be tested on what it had seen, and a test would count it twice."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from helpers.errors import ImageError
from helpers.files import digest, file_digest, remembered

WINDOW_PX = 256
GRIDS = (1, 16)  # windows along each side: a glance, and for those that look alike, a search


@dataclass
class Image:
    """A row's slide or volume. `windows` takes the size of a grid to the pixels at its points."""

    where: str
    row: object
    case_id: str
    shape: tuple[int, ...]
    files: list[Path]
    windows: Callable[[int], Iterator[np.ndarray]]
    part: str = ""  # what is read of the file, if it holds several images


def spread(length: int, n: int, side: int = WINDOW_PX) -> list[int]:
    """Return the starts of up to `n` windows, evenly spaced. A single one lies in the middle."""
    if n == 1:
        return [max(length - side, 0) // 2]
    return np.linspace(0, max(length - side, 0), min(n, -(-length // side))).astype(int).tolist()


def copy_problems(images: list[Image], cache: Path | None) -> list[str]:
    """Return a problem for each image whose pixels are those of another case's, even in a file with another header."""
    suspects = _shared_by_cases(images, lambda image: image.shape)
    for grid in GRIDS:
        fingerprint = partial(_fingerprint, grid=grid, cache=cache)
        suspects = [alike for group in suspects for alike in _shared_by_cases(group, fingerprint)]
    return [
        f"{image.where}: the same image is also in row {first.row}, under another case, so one specimen would count as "
        "two. Correct the path, remove the row, or give both the same case_id."
        for first, *others in suspects
        for image in others
        if image.case_id != first.case_id
    ]


def _shared_by_cases(images: Iterable[Image], key: Callable[[Image], object]) -> list[list[Image]]:
    groups = defaultdict(list)
    for image in images:
        try:
            groups[key(image)].append(image)
        except ImageError:
            continue  # the run excludes it
    return [group for group in groups.values() if len({image.case_id for image in group}) > 1]


def _fingerprint(image: Image, *, grid: int, cache: Path | None) -> str:
    def compute() -> str:
        pixels, is_blank = hashlib.sha256(), True
        for window in image.windows(grid):
            pixels.update(window.tobytes())
            is_blank = is_blank and not np.ptp(window.reshape(-1, window.shape[-1]), axis=0).any()
        if is_blank and grid == GRIDS[-1]:  # every window fell on padding, which proves nothing
            return digest(sorted(file_digest(file, cache) for file in image.files), image.part)
        return pixels.hexdigest()

    return remembered(cache, f"{image.files[0]} {image.part} in a grid of {grid}", image.files, compute)
