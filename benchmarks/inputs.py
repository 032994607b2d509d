"""Slides of any size, tiled from the real UC Davis amyloid images: a disc of tissue on glass."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import tifffile

from helpers.study.datasets.wong2023 import intact_rgb, tiles
from helpers.study.runner.study import open_study
from helpers.study.sources import Fetch

BLOCK_PX, TILE_PX = 512, 256  # the first at 20x
CODECS = {
    "JPEG": ("jpeg", partial(imagecodecs.jpeg8_encode, level=80)),
    "JPEG 2000": (33005, partial(imagecodecs.jpeg2k_encode, level=38, codecformat="j2k", reversible=False)),
}


@cache
def real_blocks(cache_folder: Path) -> list[np.ndarray]:
    study = open_study(None)
    index = tiles(Fetch(study.manifest.sources, study.folder, cache_folder))
    real = [intact_rgb(tile)[:BLOCK_PX] for _, tile in index.query("site == 'UCD'").iterrows()]
    return [np.full((BLOCK_PX, BLOCK_PX, 3), 243, np.uint8), *np.hsplit(np.hstack(real), 3 * len(real))]


def write_mosaic(path: Path, side_px: int, codec: str = "JPEG", power: int = 20, seed: int = 0) -> Path:
    """Write a pyramid of `side_px` at 20x, half of it tissue. At 40x the same images are enlarged."""
    blocks, n = real_blocks(path.parent), side_px // BLOCK_PX
    y, x = np.ogrid[-1 : 1 : n * 1j, -1 : 1 : n * 1j]
    layout = (np.hypot(y, x) < 0.81) * np.random.default_rng(seed).integers(1, len(blocks), (n, n))
    compression, encode = CODECS[codec]

    def level(block_px: int) -> Iterator[bytes]:
        how = cv2.INTER_CUBIC if block_px > BLOCK_PX else cv2.INTER_AREA
        scaled = cache(lambda at: cv2.resize(blocks[at], (block_px, block_px), interpolation=how))
        per_tile = -(-TILE_PX // block_px)

        @cache
        def tile(which: tuple[tuple[int, ...], ...], top: int, left: int) -> bytes:
            pixels = np.vstack([np.hstack([scaled(at) for at in row]) for row in which])
            return encode(np.ascontiguousarray(pixels[top : top + TILE_PX, left : left + TILE_PX]))

        padded = np.pad(layout, (0, per_tile))
        for top in range(0, n * block_px, TILE_PX):
            for left in range(0, n * block_px, TILE_PX):
                which = padded[top // block_px :, left // block_px :][:per_tile, :per_tile]
                yield tile(tuple(map(tuple, which.tolist())), top % block_px, left % block_px)

    with tifffile.TiffWriter(path, bigtiff=True) as tiff:
        for block_px in (BLOCK_PX * power // 20 // by for by in (1, 4, 16)):
            tiff.write(
                level(block_px),
                shape=(n * block_px, n * block_px, 3),
                dtype="uint8",
                tile=(TILE_PX, TILE_PX),
                compression=compression,
                photometric="rgb",
                description=f"Aperio Image Library\nTiled|AppMag = {power}|MPP = {10 / power}",
                metadata=None,
            )
    return path
