"""Images cut into pyramids of small files for a browser. They are encoded from bare pixels, so hold no metadata."""

import io
from collections.abc import Iterator

import cv2
import matplotlib as mpl
import numpy as np
import simplejpeg
from PIL import Image

VIEWER_TILE_PX = 512
JPEG_QUALITY = 75
_ROOTS = np.round(15 * np.sqrt(np.arange(256) / 255)).astype(np.uint8)  # sparse stain stays visible from afar


def halved(image: np.ndarray) -> np.ndarray:
    """Return the means of a uint8 image's 2×2 blocks. An odd last row or column is kept."""
    even = cv2.copyMakeBorder(image, 0, len(image) % 2, 0, image.shape[1] % 2, cv2.BORDER_REPLICATE)
    return cv2.resize(even, (even.shape[1] // 2, len(even) // 2), interpolation=cv2.INTER_AREA)


def photo_tiles(rgb: np.ndarray) -> dict[str, bytes]:
    """Return JPEG files named `level-column-row.jpg`. Level 0 is one tile, and each next level is twice as fine."""
    return {
        f"{name}.jpg": simplejpeg.encode_jpeg(np.ascontiguousarray(tile), JPEG_QUALITY, colorsubsampling="420")
        for name, tile in _tiles(rgb, blend=True)
    }


def tint_tiles(values: np.ndarray, colour: str, opacity: float) -> dict[str, bytes]:
    """Return PNG files, named in the same way, for a uint8 map in which 0 is clear.

    `colour` is a colour, which 255 shows at `opacity`, or the name of a colour map that runs from 1 to 255.
    """
    if mapped := colour in mpl.colormaps:
        palette = mpl.colormaps[colour](np.linspace(0, 1, 256), alpha=opacity * (np.arange(256) > 0), bytes=True)
    else:
        palette = np.round(255 * mpl.colors.to_rgba_array([colour] * 16, np.linspace(0, opacity, 16))).astype(np.uint8)
    files = {}
    for name, tile in _tiles(values, blend=not mapped):
        image, content = Image.fromarray(tile if mapped else _ROOTS[tile]), io.BytesIO()
        image.putpalette(palette.tobytes(), "RGBA")
        image.save(content, "png", compress_level=3)
        files[f"{name}.png"] = content.getvalue()
    return files


def _tiles(image: np.ndarray, *, blend: bool) -> Iterator[tuple[str, np.ndarray]]:
    levels = [image]
    while max(levels[-1].shape[:2]) > VIEWER_TILE_PX:
        levels.append(halved(levels[-1]) if blend else levels[-1][::2, ::2])
    for level, pixels in enumerate(reversed(levels)):
        for row, top in enumerate(range(0, len(pixels), VIEWER_TILE_PX)):
            for column, left in enumerate(range(0, pixels.shape[1], VIEWER_TILE_PX)):
                yield f"{level}-{column}-{row}", pixels[top : top + VIEWER_TILE_PX, left : left + VIEWER_TILE_PX]
