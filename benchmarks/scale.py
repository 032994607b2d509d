"""Whole commands from cold, on inputs of two sizes. Prints a Markdown table. It needs 11 GB of scratch space.

python benchmarks/scale.py [CASE ...]    # pixels slides aggregates donors volume
"""

import sys
import tempfile
from pathlib import Path

import imagecodecs
import numpy as np
import pandas as pd
import tifffile
from harness import timed
from inputs import write_mosaic

from helpers.simulate import tau_slides, volumes


def run(folder: Path, given: str, kind: str, table: pd.DataFrame, chapter: str) -> Path:
    table.to_csv(folder / "table.csv", index=False)
    (folder / "manifest.yaml").write_text(f"cohorts: {{c: {{kind: {kind}, table: table.csv}}}}")
    found = timed("ours.command", folder / "manifest.yaml", "--only", chapter)
    print(f"| `{chapter}` | {given} | {found.seconds:.0f} s | {found.peak_gb:.1f} |", flush=True)
    return folder / "_build" / "results" / "c" / chapter


def one_slide(path: Path) -> pd.DataFrame:
    return pd.DataFrame({"slide_id": ["one"], "path": [path.name]})


def pixels(folder: Path) -> None:
    for given, side in {"One slide of 0.2 Gpx": 14336, "One slide of 2 Gpx": 45056}.items():
        table = one_slide(write_mosaic(folder / "slide.svs", side, seed=200))
        run(folder, given, "tau_slides", table, "tau_burden")
        run(folder, given, "amyloid_slides", table, "amyloid_detection")


def slides(folder: Path) -> None:
    tau_slides.write_cohort(
        folder, tau_slides.Settings(cases=(170, 170, 160), width_px=1024, outlined_share=0, seed=201)
    )
    table = pd.read_csv(folder / "table.csv")
    for every in (10, 1):
        run(folder, f"{len(table) // every} slides of 0.8 Mpx", "tau_slides", table[::every], "tau_morphology")


def aggregates(folder: Path) -> None:
    """Tissue from edge to edge, with 64 brown dashes in each tile."""
    rng = np.random.default_rng(202)
    tile = np.array([205, 205, 225]) + rng.integers(-6, 7, (256, 256, 1))
    y, x = np.ogrid[:256, :256]
    tile[(y % 32 >= 12) & (y % 32 < 17) & (x % 32 >= 8) & (x % 32 < 24)] = (130, 90, 55)
    encoded = imagecodecs.jpeg8_encode(tile.astype(np.uint8), level=90)
    for across in (56, 177):
        tifffile.imwrite(
            folder / "slide.svs",
            (encoded for _ in range(across**2)),
            shape=(256 * across, 256 * across, 3),
            dtype="uint8",
            tile=(256, 256),
            compression="jpeg",
            description="Aperio Image Library\nTiled|AppMag = 20|MPP = 0.5",
            metadata=None,
        )
        planted = 64 * across**2
        results = run(
            folder,
            f"One slide of {planted:,} aggregates",
            "tau_slides",
            one_slide(folder / "slide.svs"),
            "tau_morphology",
        )
        assert len(pd.read_parquet(results / "aggregates.parquet", columns=["region"])) == planted


def donors(folder: Path) -> None:
    rng = np.random.default_rng(203)
    for n in (200, 2000):
        stages = pd.DataFrame(rng.integers(4, size=(n, 20))).add_prefix("stage_")
        dementia = (stages["stage_0"] + stages["stage_1"] + rng.normal(0, 1.5, n) > 3).astype(int)
        run(
            folder,
            f"{n:,} donors, 20 features",
            "donors",
            stages.assign(case_id=range(n), dementia=dementia),
            "dementia_features",
        )


def volume(folder: Path) -> None:
    """One phantom, repeated to fill a 16-bit volume. Ten small ones give the model cases to learn from."""
    volumes.write_cohort(folder, volumes.Settings(cases=10, shape=(96, 384, 384), voxel_um=1, seed=204))
    table = pd.read_csv(folder / "table.csv").drop(columns="target_plane")
    phantom = tifffile.imread(folder / table["path"][0]).astype(np.uint16) * 200
    table.loc[0, "path"] = "large.tif"
    for given, depth in {"1 GB": 96, "10 GB": 960}.items():
        planes = (np.tile(phantom[z % 96], (6, 6)) for z in range(depth))
        tifffile.imwrite(folder / "large.tif", planes, shape=(depth, 2304, 2304), dtype="uint16", bigtiff=True)
        run(folder, f"One volume of {given}, and nine of 14 MB", "volumes", table, "volume_survival")


if __name__ == "__main__":
    cases = {case.__name__: case for case in (pixels, slides, aggregates, donors, volume)}
    print("| Chapter, with those before it | Input | Time | Peak GB |\n|---|---|---|---|")
    for wanted in sys.argv[1:] or cases:
        with tempfile.TemporaryDirectory() as scratch:
            cases[wanted](Path(scratch))
