"""Time `amyloid_detection` on a 2 Gpx slide, beside the paper's window loop on the same machine.

    python benchmarks/amyloid_slide.py [SLIDE]

Without SLIDE, one is tiled from the real UC Davis tiles, half of it tissue. That needs the wong2023 data.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import tifffile
import torch
from torch import nn

from helpers.amyloid.network import DESIGNS
from helpers.study.datasets.wong2023 import intact_rgb, tiles
from helpers.study.sources import Fetch
from helpers.study.study import open_study

BLOCK_PX, BLOCKS = 512, 88
WINDOWS_PER_MM2 = 1 / 0.008**2


def write_slide(path: Path) -> None:
    study = open_study(None)
    index, _ = tiles(Fetch(study.manifest.sources, study.folder, path.parent))
    real = [intact_rgb(tile)[:BLOCK_PX] for _, tile in index.query("site == 'UCD'").iterrows()]
    blocks = [np.full((BLOCK_PX, BLOCK_PX, 3), 243, np.uint8), *np.hsplit(np.hstack(real), 3 * len(real))]
    y, x = np.ogrid[-1 : 1 : BLOCKS * 1j, -1 : 1 : BLOCKS * 1j]
    layout = (np.hypot(y, x) < 0.81) * np.random.default_rng(0).integers(1, len(blocks), (BLOCKS, BLOCKS))
    with tifffile.TiffWriter(path, bigtiff=True) as tiff:
        for by in (1, 4, 16):
            side, shrunk = BLOCK_PX // by, [np.ascontiguousarray(block[::by, ::by]) for block in blocks]
            tiff.write(
                (shrunk[at] for at in layout.flat),
                shape=(BLOCKS * side, BLOCKS * side, 3),
                dtype="uint8",
                tile=(side, side),
                compression="jpeg",
                compressionargs={"level": 80},
                description="Aperio Image Library\nTiled|AppMag = 20|MPP = 0.5",
                metadata=None,
            )


def paper_network() -> nn.Module:
    """Tang's network as published, with its zero padding. Its speed does not depend on its weights."""
    widths, layers = (3, *DESIGNS["tang"].widths), []
    for inputs, outputs in zip(widths, widths[1:], strict=False):
        layers += [nn.Conv2d(inputs, outputs, 3, padding=1), nn.ReLU(inplace=True), nn.MaxPool2d(2)]
    dense = [nn.Linear(512 * 4 * 4, 512), nn.ReLU(), nn.Linear(512, 100), nn.ReLU(), nn.Linear(100, 3)]
    return nn.Sequential(*layers, nn.Flatten(), *dense).eval()


@torch.inference_mode()
def windows_per_second() -> float:
    """Return the loop's best rate in float32, over batch sizes and memory layouts.

    It is timed in one core's own seconds and credited with perfect scaling, so a busy machine cannot slow it.
    """
    torch.set_num_threads(1)
    rates = []
    for layout in (torch.contiguous_format, torch.channels_last):
        network = paper_network().to(memory_format=layout)
        for size in (1, 2, 4, 8, 16):
            batch = torch.rand(size, 3, 256, 256).contiguous(memory_format=layout)
            network(batch)
            start = time.process_time()
            for _ in range(32 // size):
                network(batch)
            rates.append(32 / (time.process_time() - start))
    return max(rates) * joblib.cpu_count()


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    slide = Path(sys.argv[1]).resolve() if len(sys.argv) > 1 else folder / "slide.svs"
    if len(sys.argv) == 1:
        write_slide(slide)
    pd.DataFrame({"slide_id": ["large"], "path": [slide]}).to_csv(folder / "slides.csv", index=False)
    (folder / "manifest.yaml").write_text("cohorts: {bench: {kind: amyloid_slides, table: slides.csv}}")
    command = [Path(sys.executable).with_name("pathbook"), "run", folder / "manifest.yaml", "--device", "cpu"]
    load, start = os.getloadavg()[0], time.perf_counter()
    subprocess.run([*command, "--only", "amyloid_detection"], check=True, stdout=subprocess.DEVNULL)
    seconds = time.perf_counter() - start
    tissue_mm2 = pd.read_csv(folder / "_build/results/bench/amyloid_detection/counts.csv")["area_mm2"].max()

peak_gb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
rate = windows_per_second()
loop_seconds = tissue_mm2 * WINDOWS_PER_MM2 / rate
print(f"{tissue_mm2:.0f} mm² of tissue, {joblib.cpu_count()} cores, load {load:.1f} at the start")
print(f"amyloid_detection: {seconds:.0f} s, and {peak_gb:.2f} GB in its largest process")
print(f"The paper's loop: {rate:.0f} windows a second, so {loop_seconds / 3600:.1f} h")
print(f"Speed-up: {loop_seconds / seconds:.0f}")
