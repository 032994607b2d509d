"""A miniature brain section at 0.5 µm a pixel: anatomy, counterstain, optics and the scanner's file.

A simulator draws its own chromogen on `Anatomy`, and passes it to `render`. Nothing here sees a diagnosis.
"""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import tifffile

from helpers.slides.geometry import trace, write_geojson
from helpers.slides.regions import CODES, CORTEX, OUTSIDE, QUPATH_CLASSES, WHITE_MATTER
from helpers.slides.stains import DAB, HAEMATOXYLIN

MPP = 0.5
COARSE = 8  # smooth fields are drawn this many times smaller


@dataclass(frozen=True)
class Anatomy:
    regions: np.ndarray  # a region code for each pixel
    counterstain: np.ndarray  # haematoxylin density
    nuclei: np.ndarray  # x, y and radius in pixels
    fibre_angle: float  # of the white matter, in radians

    def points(self, region: int, n: int, rng: np.random.Generator, patchiness: np.ndarray | None = None) -> np.ndarray:
        """Return `n` random x, y positions in a region, denser where the coarse field `patchiness` is higher."""
        return _points(self.regions, region, n, rng, patchiness)


def noise(shape: tuple[int, ...], grain_px: float, rng: np.random.Generator) -> np.ndarray:
    """Return a smooth float32 field of deviation about 1, whose blobs are about `grain_px` across."""
    small = rng.standard_normal([max(2, round(n / grain_px)) for n in shape], np.float32)
    return cv2.resize(small, shape[::-1], interpolation=cv2.INTER_CUBIC)


def draw_anatomy(shape: tuple[int, int], rng: np.random.Generator) -> Anatomy:
    """Return a folded ribbon of cortex over white matter, with the cells, texture and vessels of each."""
    regions = _ribbon(shape, rng)
    coarse = regions[::COARSE, ::COARSE]
    in_cortex = cv2.resize(cv2.GaussianBlur((coarse == CORTEX).astype(np.float32), (0, 0), 3), shape[::-1])
    angle = rng.uniform(0, np.pi)
    streak = cv2.warpAffine(
        np.pad(np.ones((1, 15), np.float32), ((7, 7), (0, 0))),
        cv2.getRotationMatrix2D((7, 7), -np.degrees(angle), 1),
        (15, 15),
    )
    grain = noise(shape, 2, rng)
    fibres = cv2.filter2D(grain, -1, streak / 5)
    neuropil = cv2.blendLinear(0.085 + 0.035 * grain, 0.058 + 0.014 * (fibres + grain), in_cortex, 1 - in_cortex)

    # Cortex has neurons with large pale nuclei and some glia. White matter has many small, dark oligodendrocytes.
    cells, clear, nuclei = np.zeros(shape, np.uint8), np.zeros(shape, np.uint8), []
    mm2 = {region: np.count_nonzero(coarse == region) * (COARSE * MPP / 1000) ** 2 for region in (CORTEX, WHITE_MATTER)}
    for region, per_mm2, radius_um, density in (
        (CORTEX, 300, 5.0, 0.3),
        (CORTEX, 450, 2.8, 0.55),
        (WHITE_MATTER, 1300, 2.6, 0.65),
    ):
        n = round(per_mm2 * mm2[region] * rng.uniform(0.8, 1.2))
        drawn = np.column_stack([_points(regions, region, n, rng), rng.lognormal(np.log(radius_um / MPP), 0.18, n)])
        nuclei.append(drawn)
        for (x, y, radius), (squash, turn, depth, gap) in zip(drawn.tolist(), rng.random((n, 4)).tolist(), strict=True):
            axes = (2 * radius, 2 * radius * (0.7 + 0.3 * squash))
            cv2.ellipse(
                clear, ((x + 2 * gap, y), (axes[0] + 8 * gap, axes[1] + 6 * gap), 180 * turn), int(255 * gap), -1
            )
            cv2.ellipse(cells, ((x, y), axes, 180 * turn), int(200 * density * (0.6 + 0.7 * depth)), -1, cv2.LINE_AA)
            if radius_um > 4:
                cv2.circle(cells, (int(x + 3 * gap), int(y)), 2, 140, -1, cv2.LINE_AA)
    for region, area in mm2.items():
        for x, y in _points(regions, region, round(14 * area), rng).tolist():
            vessel = ((x, y), (rng.uniform(25, 130), rng.uniform(12, 26)), rng.uniform(0, 180))
            cv2.ellipse(clear, vessel, 255, -1)
            cv2.ellipse(cells, vessel, 22, 2, cv2.LINE_AA)
    counterstain = neuropil * (1 - clear * np.float32(0.8 / 255)) + cells * (
        grain * np.float32(0.16 / 200) + np.float32(1 / 200)
    )
    counterstain *= regions != OUTSIDE
    return Anatomy(regions, counterstain, np.vstack(nuclei), angle)


def _ribbon(shape: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    rows, columns = (n // COARSE for n in shape)
    y, x = np.mgrid[:rows, :columns].astype(np.float32)
    across = x / columns
    sulcus = np.exp(-(((across - rng.uniform(0.3, 0.7)) / 0.09) ** 2))
    pia = rows * (0.1 + 0.04 * np.sin(7 * across + rng.uniform(0, 7)) + rng.uniform(0.15, 0.3) * sulcus)
    depth = cv2.distanceTransform((y > pia).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    wobble = noise((rows, columns), rows / 5, rng)
    from_cut = np.minimum(np.minimum(x, columns - x), rows - y) - rows * (0.06 + 0.01 * wobble)
    inside = cv2.GaussianBlur(np.minimum(y - pia, from_cut), (0, 0), 2)
    below_cortex = depth - rows * (rng.uniform(0.26, 0.32) + 0.015 * wobble)
    tissue, white = (cv2.resize(field.astype(np.float32), shape[::-1]) > 0 for field in (inside, below_cortex))
    regions = tissue * (white * np.uint8(WHITE_MATTER - CORTEX) + np.uint8(CORTEX))
    return np.ascontiguousarray(regions[:: rng.choice([1, -1])])


def _points(
    regions: np.ndarray, region: int, n: int, rng: np.random.Generator, patchiness: np.ndarray | None = None
) -> np.ndarray:
    row, column = np.nonzero(regions[COARSE // 2 :: COARSE, COARSE // 2 :: COARSE] == region)
    weight = np.ones(len(row)) if patchiness is None else np.exp(patchiness[row, column].astype(float))
    chosen = rng.choice(len(row), n, p=weight / weight.sum())
    return (np.column_stack([column[chosen], row[chosen]]) + rng.random((n, 2))) * COARSE - 0.5


def render(counterstain: np.ndarray, chromogen: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return the RGB scan of two density maps, with this slide's own stain strengths, hues, glass and focus."""
    vectors = np.stack([HAEMATOXYLIN + (0, -0.04, 0.08), DAB]) + rng.normal(0, 0.02, (2, 3))
    vectors *= rng.uniform(0.85, 1.2, (2, 1)) / np.linalg.norm(vectors, axis=1, keepdims=True)
    glass = rng.uniform(236, 246) + rng.normal(0, 1, 3)
    densities = cv2.GaussianBlur(cv2.merge([counterstain, chromogen]), (5, 5), rng.uniform(0.5, 0.8))
    light = cv2.exp(cv2.transform(densities, np.column_stack([-np.log(10) * vectors.T, np.log(glass)])))
    return cv2.convertScaleAbs(light)


def write_slide(path: Path, rgb: np.ndarray, rng: np.random.Generator) -> None:
    """Write a tiled JPEG pyramid as an Aperio scanner would, at a quality that varies by slide."""
    quality = int(rng.integers(80, 93))
    with tifffile.TiffWriter(path) as tiff:
        for downsample in (1, 4, 16):
            level = cv2.resize(rgb, None, fx=1 / downsample, fy=1 / downsample, interpolation=cv2.INTER_AREA)
            tiff.write(
                level,
                tile=(256, 256),
                photometric="rgb",
                compression="jpeg",
                compressionargs={"level": quality},
                description=f"Aperio Image Library\nSimulated|AppMag = 20|MPP = {MPP}",
                metadata=None,
                maxworkers=1,
            )


def write_outlines(path: Path, regions: np.ndarray) -> None:
    """Write the cortex and white matter as QuPath would export them."""
    coarse = regions[COARSE // 2 :: COARSE, COARSE // 2 :: COARSE]
    write_geojson(
        path, [(QUPATH_CLASSES[name], trace(coarse == code, (COARSE, COARSE)), {}) for name, code in CODES.items()]
    )
