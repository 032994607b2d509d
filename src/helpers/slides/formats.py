"""Opening each file format: its pyramid, its pixel size and the origin of its scanned area."""

import logging
import re
import struct
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import openslide
import tifffile
from defusedxml import ElementTree
from PIL import JpegImagePlugin, PngImagePlugin

from helpers.errors import SlideError
from helpers.files import file_state
from helpers.slides.levels import Level, MemoryLevel, OpenSlideLevel, TiffLevel, decode_jpeg, to_rgb, whole_downsample
from helpers.vocabulary import PLAUSIBLE_MPP

SUFFIXES = tuple(
    f".{end}"
    for end in (
        "svs",
        "ndpi",
        "mrxs",
        "scn",
        "vms",
        "vmu",
        "bif",
        "svslide",
        "czi",
        "avs",
        "dcm",
        "tif",
        "tiff",
        "btf",
        "tf8",
        "png",
        "jpg",
        "jpeg",
    )
)
MAX_UNTILED_PIXELS = 200_000_000

_MICRONS = {"µm": 1, "μm": 1, "um": 1, "micron": 1, "\\u00B5m": 1, "nm": 1e-3, "mm": 1e3, "cm": 1e4, "m": 1e6}
_TIFF_UNITS = {tifffile.RESUNIT.INCH: 25_400, tifffile.RESUNIT.CENTIMETER: 10_000}
_DECODED_TO_RGB = (7, 33003, 33005)  # JPEG, and Aperio's JPEG 2000
_UNREADABLE = "the file is cut short, damaged, or not a slide. Copy it again, or export it as OME-TIFF."
_NOT_RGB = (
    "the image is not 8- or 16-bit RGB: it may be fluorescence, greyscale or damaged. Give an RGB brightfield scan."
)

logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # its messages quote headers and paths

Scale = tuple[float, float]  # µm per pixel along rows and columns


@dataclass
class Pyramid:
    levels: list[Level]
    scales: dict[str, Scale | None]  # by where each was found, most trusted first
    close: Callable[[], None] = lambda: None
    origin: tuple[int, int] = (0, 0)

    def scale(self) -> tuple[Scale, str] | None:
        low, high = PLAUSIBLE_MPP
        found = (
            (mpp, source) for source, mpp in self.scales.items() if mpp and all(low <= side <= high for side in mpp)
        )
        return next(found, None)


def companions(path: Path) -> list[Path]:
    """Return the other files that hold part of an image."""
    suffix = path.suffix.casefold()
    if suffix == ".mrxs":
        found = list(path.with_suffix("").glob("*"))
    elif suffix == ".dcm" and (series := series_id(path)):
        found = [other for other in path.parent.glob("*.[dD][cC][mM]") if series_id(other) == series]
    elif suffix in (".vms", ".vmu"):  # a text file of `key=value` lines, some of which name files
        values = {line.partition("=")[2].strip() for line in path.read_text(errors="replace").splitlines()}
        found = [other for other in path.parent.iterdir() if other.name in values]
    elif path.name.casefold().endswith((".ome.tif", ".ome.tiff")):
        found = [path.parent / name for name in _ome_files(path)]
    else:
        found = []
    return sorted(other for other in found if other != path and other.is_file())


def series_id(path: Path) -> str:
    """Return the id that the levels of one DICOM slide share, or nothing if the file has none."""
    return _read_series_id(path, file_state(path)) if path.is_file() else ""


@cache
def _read_series_id(path: Path, state: tuple[int, ...]) -> str:
    """Remembered while the file's `state` stands, since each slide of a folder asks about all the others."""
    import pydicom

    try:
        return str(
            pydicom.dcmread(path, specific_tags=["SeriesInstanceUID"], stop_before_pixels=True).SeriesInstanceUID
        )
    except Exception:  # pydicom has an error for each way in which a file can be damaged
        return ""


def _ome_files(path: Path) -> set[str]:
    """An OME-TIFF may keep some of its planes in other files, which its metadata names."""
    with suppress(OSError, ValueError, SyntaxError, LookupError, struct.error), tifffile.TiffFile(path) as tiff:
        if tiff.ome_metadata:
            return {
                node.get("FileName", "") for node in ElementTree.fromstring(tiff.ome_metadata).iterfind(".//{*}UUID")
            }
    return set()


def open_pyramid(path: Path) -> Pyramid:
    """Open a slide by its content, whatever its name. No pixel is decoded yet."""
    try:
        with path.open("rb") as file:
            magic = file.read(4)
        vendor = openslide.OpenSlide.detect_format(path)
        if vendor not in (None, "aperio", "generic-tiff"):
            return _open_vendor(path)
        if magic[:2] in (b"II", b"MM"):
            return _open_tiff(path, vendor)
        if magic == b"\x89PNG" or magic[:2] == b"\xff\xd8":
            return _open_picture(path, is_png=magic == b"\x89PNG")
    except PermissionError as error:
        raise SlideError("the file may not be read. Change its permissions.") from error
    except (OSError, ValueError, IndexError, SyntaxError, struct.error, openslide.OpenSlideError) as error:
        raise SlideError(_UNREADABLE) from error
    raise SlideError(_UNREADABLE)


def _open_vendor(path: Path) -> Pyramid:
    slide = openslide.OpenSlide(path)
    keys = slide.properties
    origin = (int(keys.get("openslide.bounds-x", 0)), int(keys.get("openslide.bounds-y", 0)))
    width = int(keys.get("openslide.bounds-width", slide.dimensions[0]))
    height = int(keys.get("openslide.bounds-height", slide.dimensions[1]))
    downsamples = [whole_downsample(slide.dimensions, size) for size in slide.level_dimensions]
    levels: list[Level] = [
        OpenSlideLevel(slide, index, origin, (max(1, int(height / by)), max(1, int(width / by))), by)
        for index, by in enumerate(downsamples)
    ]
    mpp = (float(keys.get("openslide.mpp-y", 0)), float(keys.get("openslide.mpp-x", 0)))
    return Pyramid(levels, {"scanner metadata": mpp}, slide.close, origin)


def _open_tiff(path: Path, vendor: str | None) -> Pyramid:
    with ExitStack() as cleanup:
        tiff = cleanup.enter_context(tifffile.TiffFile(path))
        tiff.filehandle.set_lock(True)
        series = tiff.series[0]
        key = series.keyframe
        stacks = [[page for page in level.pages if page is not None] for level in series.levels]
        planes = len(stacks[0]) if key.samplesperpixel == 1 else 1
        coloured = key.photometric == tifffile.PHOTOMETRIC.RGB or (
            key.photometric == tifffile.PHOTOMETRIC.YCBCR and key.compression in _DECODED_TO_RGB
        )
        if not (coloured or (planes == 3 and "C" in series.axes)) or key.dtype not in (np.uint8, np.uint16):
            raise SlideError(_NOT_RGB)
        if tiff.is_ome and (n := sum(_is_scene(other, series) for other in tiff.series)) > 1:
            raise SlideError(f"the file holds {n} scenes. Export each as a file of its own, and give them one case_id.")
        full = (key.imagelength, key.imagewidth)
        if not tiff.is_ome and len(series.levels) == 1 or vendor == "aperio":
            stacks = [stacks[0], *([page] for page in tiff.pages[1:] if _is_reduced(page.aspage(), full, vendor))]
        for page in (page for stack in stacks for page in stack):
            ends = np.array(page.dataoffsets, np.int64) + np.array(page.databytecounts, np.int64)
            if not len(ends) or ends.max() > tiff.filehandle.size:
                raise SlideError(_UNREADABLE)
        scales = _tiff_scales(tiff, key)
        if key.compression in (33003, 33005):  # Aperio's JPEG 2000, whose colour conversion OpenSlide knows
            return replace(_open_vendor(path), scales=scales)
        if not key.is_tiled:
            _refuse_large(full)
            whole = TiffLevel(stacks[0][:planes], 1)
            return Pyramid([MemoryLevel(lambda: whole.read(0, 0, *full), full)], scales, cleanup.pop_all().close)
        stored = [TiffLevel(stack[:planes], 1) for stack in stacks]
        for level in stored:
            level.downsample = whole_downsample(full, level.shape)
        shrunk = [
            TiffLevel(level.pages, level.downsample * by, by)
            for by in (2, 4, 8)
            for level in stored
            if level.is_jpeg and level.key.is_tiled
        ]
        return Pyramid([*stored, *shrunk], scales, cleanup.pop_all().close)


def _is_scene(other: tifffile.TiffPageSeries, first: tifffile.TiffPageSeries) -> bool:
    is_photograph = re.search("label|macro|overview|thumb|preview", other.name, re.IGNORECASE)
    return not is_photograph and other.size > first.size / 20


def _is_reduced(page: tifffile.TiffPage, full: tuple[int, int], vendor: str | None) -> bool:
    """Whether a page is a smaller copy of the first. Thumbnails and label images are not tiled."""
    if not page.is_tiled or not (page.is_reduced or vendor == "aperio") or page.imagewidth >= full[1]:
        return False
    return abs(full[0] * page.imagewidth / full[1] - page.imagelength) <= 1 + full[0] / full[1]


def _tiff_scales(tiff: tifffile.TiffFile, key: tifffile.TiffPage) -> dict[str, Scale | None]:
    scales: dict[str, Scale | None] = {}
    if found := re.search(r"\|\s*MPP\s*=\s*(\d*[.,]?\d+)", key.description):
        scales["scanner metadata"] = (float(found[1].replace(",", ".")),) * 2
    pixels = ElementTree.fromstring(tiff.ome_metadata).find(".//{*}Pixels") if tiff.ome_metadata else None
    if pixels is not None:
        down, across = (
            float(pixels.get(f"PhysicalSize{axis}", 0)) * _MICRONS.get(pixels.get(f"PhysicalSize{axis}Unit", "µm"), 0)
            for axis in "YX"
        )
        scales["OME metadata"] = (down or across, across)
    unit = _MICRONS.get((tiff.imagej_metadata or {}).get("unit", "")) or _TIFF_UNITS.get(
        tifffile.RESUNIT(key.resolutionunit)
    )
    if unit and all(key.resolution):
        scales["resolution tags"] = (unit / key.resolution[1], unit / key.resolution[0])
    return scales


def _open_picture(path: Path, *, is_png: bool) -> Pyramid:
    # The plugins are called directly because Image.open applies a pixel limit of its own.
    plugin = PngImagePlugin.PngImageFile if is_png else JpegImagePlugin.JpegImageFile
    with plugin(path) as image:
        shape, mode, dpi = (image.height, image.width), image.mode, image.info.get("dpi", (0, 0))
    if mode not in ("RGB", "RGBA", "P"):
        raise SlideError(_NOT_RGB)
    _refuse_large(shape)

    def load() -> np.ndarray:
        if not is_png:
            return decode_jpeg(path.read_bytes())
        with plugin(path) as image:
            return to_rgb(np.asarray(image.convert("RGBA") if mode == "P" else image))

    mpp = (25_400 / float(dpi[1]), 25_400 / float(dpi[0])) if all(dpi) else None
    return Pyramid([MemoryLevel(load, shape)], {"resolution tags": mpp})


def _refuse_large(shape: tuple[int, int]) -> None:
    if shape[0] * shape[1] > MAX_UNTILED_PIXELS:
        raise SlideError(
            f"the image is untiled and has {shape[0] * shape[1] / 1e6:,.0f} Mpx, over the limit of "
            f"{MAX_UNTILED_PIXELS / 1e6:.0f}. Save it as a tiled TIFF: `vips tiffsave IN OUT.tif --tile --pyramid`."
        )
