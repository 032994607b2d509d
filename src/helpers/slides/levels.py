"""The three sources of pixels: a TIFF page, an OpenSlide level and an image held in memory.

Each returns uint8 RGB for a window inside its own bounds, gives white where nothing was scanned, may be called
from several threads, and raises `SlideError` for damaged data.
"""

import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Protocol, cast

import cv2
import numpy as np
import openslide
import simplejpeg
import tifffile

from helpers.errors import SlideError

DAMAGED = "part of the image is damaged and cannot be decoded. Copy the file again, or rescan the slide."
KEPT_BYTES = 100_000_000  # of decoded tiles, for each level
_STORED_AS_RGB = b"\xff\xee\x00\x0eAdobe\x00\x64\x00\x00\x00\x00\x00"  # tells a JPEG decoder not to assume YCbCr


class Level(Protocol):
    shape: tuple[int, int]
    downsample: float

    def read(self, top: int, left: int, height: int, width: int) -> np.ndarray: ...


def whole_downsample(full: tuple[int, ...], reduced: tuple[int, ...]) -> float:
    """Return a level's downsample: the whole number that gives its shape after rounding, if there is one."""
    ratio = max(full) / max(reduced)
    whole = round(ratio)
    return whole if all(abs(a / whole - b) < 1 for a, b in zip(full, reduced, strict=True)) else ratio


def to_rgb(pixels: np.ndarray) -> np.ndarray:
    """Return RGB or RGBA pixels of 8 or 16 bits as uint8 RGB, with transparency shown over white."""
    if pixels.dtype == np.uint16:
        pixels = (pixels >> 8).astype(np.uint8)
    if pixels.shape[2] == 3:
        return pixels
    rgb = cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB)
    rgb[pixels[..., 3] < 128] = 255
    return rgb


def decode_jpeg(data: bytes, shape: tuple[int, int] = (0, 0)) -> np.ndarray:
    """Decode strictly, shrunk to `shape` if given. Most decoders only warn about damage, and fill the gap with grey."""
    try:
        return simplejpeg.decode_jpeg(data, min_height=shape[0], min_width=shape[1], strict=True)
    except ValueError as error:
        raise SlideError(DAMAGED) from error


@dataclass
class TiffLevel:
    """A tiled or striped page, or three that each hold one colour. Only the tiles of a window are decoded."""

    pages: list[tifffile.TiffPage | tifffile.TiffFrame]
    downsample: float
    shrink: int = 1  # JPEG tiles decode faster at 1/2, 1/4 or 1/8 of their size

    def __post_init__(self) -> None:
        self.key = key = cast(tifffile.TiffPage, self.pages[0].keyframe)
        self.shape = (max(1, key.imagelength // self.shrink), max(1, key.imagewidth // self.shrink))
        tile = (key.tilelength, key.tilewidth) if key.is_tiled else (key.rowsperstrip, key.imagewidth)
        self._tile = (tile[0] // self.shrink, tile[1] // self.shrink)
        self._across, self._down = -(-key.imagewidth // tile[1]), -(-key.imagelength // tile[0])
        self._planes = key.samplesperpixel if key.planarconfig == tifffile.PLANARCONFIG.SEPARATE else 1
        self.is_jpeg = key.compression == tifffile.COMPRESSION.JPEG and key.samplesperpixel == 3 and self._planes == 1
        # Neighbouring windows share tiles, and only JPEG is cheap to decode again. The cache holds its level weakly,
        # so that both go as soon as the slide does.
        kept = 0 if self.is_jpeg else KEPT_BYTES // (3 * self._tile[0] * self._tile[1])
        self._decoded = lru_cache(kept)(partial(TiffLevel._decode, weakref.proxy(self)))

    def read(self, top: int, left: int, height: int, width: int) -> np.ndarray:
        window = np.empty((height, width, 3), np.uint8)
        tall, wide = self._tile
        for row in range(top // tall, (top + height - 1) // tall + 1):
            for column in range(left // wide, (left + width - 1) // wide + 1):
                y, x = row * tall - top, column * wide - left
                target = window[max(y, 0) : y + tall, max(x, 0) : x + wide]
                tile = self._decoded(row * self._across + column)
                target[:] = (
                    255
                    if tile is None
                    else tile[max(-y, 0) : height - y, max(-x, 0) : width - x][: len(target), : target.shape[1]]
                )
        return window

    def _decode(self, index: int) -> np.ndarray | None:
        if not self.pages[0].databytecounts[index]:
            return None
        if self.is_jpeg:
            data, tables = self._bytes(self.pages[0], index), self.key.jpegtables or b""
            colour = _STORED_AS_RGB if self.key.photometric == tifffile.PHOTOMETRIC.RGB else b""
            return decode_jpeg(data[:2] + colour + tables[2:-2] + data[2:], self._tile)
        segments = [
            (page, index + plane * self._across * self._down) for page in self.pages for plane in range(self._planes)
        ]
        try:
            planes = [
                self.key.decode(self._bytes(page, at), at, jpegtables=page.jpegtables)[0] for page, at in segments
            ]
            return to_rgb(np.concatenate(planes, axis=-1)[0])  # type: ignore[arg-type]
        except (ValueError, RuntimeError) as error:
            raise SlideError(DAMAGED) from error

    @staticmethod
    def _bytes(page: tifffile.TiffPage | tifffile.TiffFrame, index: int) -> bytes:
        file = page.parent.filehandle
        with file.lock:
            file.seek(page.dataoffsets[index])
            return file.read(page.databytecounts[index])


@dataclass
class OpenSlideLevel:
    slide: openslide.OpenSlide
    index: int
    origin: tuple[int, int]  # x, y of the scanned bounds at full resolution
    shape: tuple[int, int]
    downsample: float

    def read(self, top: int, left: int, height: int, width: int) -> np.ndarray:
        # OpenSlide divides by its own, fractional downsample to get back to this level.
        scale = self.slide.level_downsamples[self.index]
        x, y = (
            round((origin / self.downsample + at) * scale) for origin, at in zip(self.origin, (left, top), strict=True)
        )
        try:
            return to_rgb(np.asarray(self.slide.read_region((x, y), self.index, (width, height))))
        except openslide.OpenSlideError as error:
            raise SlideError(DAMAGED) from error


@dataclass
class MemoryLevel:
    """An untiled image, decoded whole on first use."""

    load: Callable[[], np.ndarray]
    shape: tuple[int, int]
    downsample: float = 1
    _pixels: np.ndarray | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def read(self, top: int, left: int, height: int, width: int) -> np.ndarray:
        with self._lock:
            if self._pixels is None:
                try:
                    self._pixels = self.load()
                except (OSError, ValueError, RuntimeError, SyntaxError) as error:
                    raise SlideError(DAMAGED) from error
        return self._pixels[top : top + height, left : left + width].copy()
