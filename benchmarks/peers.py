"""The peers' sides. Each imports its own libraries, since no environment has them all."""

import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

Work = Callable[[], Any]


def tissue(path: Path) -> Work:
    import lazyslide
    from wsidata import open_wsi

    def work() -> np.ndarray:
        slide = open_wsi(path, reader="openslide", store=tempfile.mkdtemp(dir=path.parent), attach_thumbnail=False)
        lazyslide.pp.find_tissues(slide)
        lazyslide.pp.tile_tissues(slide, 224, mpp=0.5)
        return slide["tiles"].bounds[["miny", "minx"]].to_numpy()

    return work


def features(path: Path, encoder: str) -> Work:
    """It is given a transform that does not crop, so that both sides encode the same pixels."""
    import lazyslide
    import torch
    from torchvision.transforms import v2
    from wsidata import open_wsi

    slide = open_wsi(path, reader="openslide", store=tempfile.mkdtemp(dir=path.parent), attach_thumbnail=False)
    lazyslide.pp.find_tissues(slide)
    lazyslide.pp.tile_tissues(slide, 224, mpp=0.5)
    normalise = v2.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
    whole = v2.Compose([v2.ToImage(), v2.ToDtype(torch.float32, scale=True), normalise])

    def work() -> tuple[np.ndarray, np.ndarray]:
        lazyslide.tl.feature_extraction(slide, encoder, transform=whole, key_added="found", device="cpu", pbar=False)
        return slide["tiles"].bounds[["miny", "minx"]].to_numpy(), slide["found"].X

    return work


def reinhard(rgb: np.ndarray, target: np.ndarray) -> Work:
    from tiatoolbox.tools.stainnorm import ReinhardNormalizer

    normaliser = ReinhardNormalizer()
    normaliser.fit(target)
    return lambda: normaliser.transform(rgb)


def dab_mask(rgb: np.ndarray, unmixing: np.ndarray, cut: float) -> Work:
    from skimage.color import separate_stains

    return lambda: separate_stains(rgb, unmixing)[..., 1] >= cut


def burden(
    path: Path, cells: np.ndarray, cell_px: int, shrink: int, unmixing: np.ndarray, cut: float, cores: int
) -> Work:
    """OpenSlide and scikit-image on every core, handed our tissue mask and stain vectors for nothing."""
    import openslide
    from skimage.color import separate_stains

    per_tile = 1024 // cell_px

    def count(slide: openslide.OpenSlide, row: int, column: int) -> tuple[int, int]:
        own = cells[row : row + per_tile, column : column + per_tile]
        if not own.any():
            return 0, 0
        inside = own.repeat(cell_px, 0).repeat(cell_px, 1)
        corner, size = (column * cell_px * shrink, row * cell_px * shrink), [shrink * n for n in inside.shape[::-1]]
        image = slide.read_region(corner, 0, tuple(size))
        rgb = np.asarray(image.convert("RGB").reduce(shrink) if shrink > 1 else image)[..., :3]
        return np.count_nonzero((separate_stains(rgb, unmixing)[..., 1] >= cut) & inside), np.count_nonzero(inside)

    def work() -> float:
        corners = [(y, x) for y in range(0, cells.shape[0], per_tile) for x in range(0, cells.shape[1], per_tile)]
        with openslide.OpenSlide(path) as slide, ThreadPoolExecutor(cores) as pool:
            stained, total = np.sum(list(pool.map(lambda corner: count(slide, *corner), corners)), axis=0)
        return stained / total

    return work


def shapes(labels: np.ndarray) -> Work:
    from skimage.measure import regionprops_table

    wanted = ["area", "axis_major_length", "axis_minor_length", "eccentricity", "solidity"]
    return lambda: np.column_stack(list(regionprops_table(labels, properties=wanted).values()))


def paper_windows(n: int) -> Work:
    """Tang's network as published, in float32, at its best batch size and layout. Weights do not affect its speed."""
    import timeit

    import torch
    from torch import nn

    widths, layers = (3, 64, 64, 128, 256, 256, 512), []
    for inputs, outputs in zip(widths, widths[1:], strict=False):
        layers += [nn.Conv2d(inputs, outputs, 3, padding=1), nn.ReLU(inplace=True), nn.MaxPool2d(2)]
    dense = [nn.Linear(512 * 4 * 4, 512), nn.ReLU(), nn.Linear(512, 100), nn.ReLU(), nn.Linear(100, 3)]
    network = nn.Sequential(*layers, nn.Flatten(), *dense).eval().requires_grad_(False)

    def loop(size: int, layout: torch.memory_format) -> Work:
        batch = torch.rand(size, 3, 256, 256).contiguous(memory_format=layout)
        return lambda: [network.to(memory_format=layout)(batch).numpy() for _ in range(n // size)]

    loops = [loop(size, layout) for size in (1, 4, 16) for layout in (torch.contiguous_format, torch.channels_last)]
    return min(loops, key=lambda work: min(timeit.repeat(work, number=1, repeat=2)))
