"""Checking a cohort's slide and annotation files from their headers. Pixels are read only to rule out a copy."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from helpers.errors import InputError, SlideError
from helpers.slides.annotations import read_regions
from helpers.slides.formats import companions
from helpers.slides.reader import NoPixelSize, Slide
from helpers.slides.scanner import read_scan
from helpers.study import scan_batches
from helpers.study.copies import WINDOW_PX, Image, copy_problems, spread

if TYPE_CHECKING:
    from helpers.study.cohorts import Loaded


def slide_facts(row: pd.Series) -> dict[str, Any]:
    """Return the arguments that open a row's `Slide`."""
    return {"path": row["path"], "mpp": None if pd.isna(row["mpp"]) else float(row["mpp"])}


def check_slides(cohort: "Loaded", table: Path, cache: Path | None) -> None:
    """Add to the cohort's problems, unreadable slides, notes and outlines, and say how each slide was scanned."""
    assert cohort.rows is not None
    images, scans = [], {}
    for number, row in cohort.rows.iterrows():
        where, origin = f"{table}, row {number}: slide '{row['slide_id']}'", (0, 0)
        try:
            if row["path"]:
                with Slide(**slide_facts(row)) as slide:
                    origin = slide.origin
                scans[number] = {"mpp": slide.mpp, **vars(read_scan(Path(row["path"])))}
                images.append(_image(where, row, slide.shape))
        except NoPixelSize as error:
            cohort.problems.append(f"{where}: {error}")
        except SlideError as error:
            cohort.unreadable.append(f"{where}: {error}")
        if row["regions"]:
            _check_outlines(cohort, where, row, origin)
    cohort.problems += copy_problems(images, cache)
    found = pd.DataFrame(scans.values(), list(scans), ["mpp", "device", "codec", "quality"])
    cohort.rows["scan_pixel_size"] = scan_batches.size_labels(found["mpp"])
    cohort.rows["scan_device"] = scan_batches.device_labels(found["device"])
    cohort.rows["scan_compression"] = scan_batches.compression_labels(found["codec"], found["quality"])


def check_tiles(cohort: "Loaded", table: Path, cache: Path | None) -> None:
    """Add the copies among labelled images to the cohort's problems. Reading their labels finds the other faults."""
    assert cohort.rows is not None
    images = []
    for number, row in cohort.rows.dropna(subset="path").iterrows():
        try:
            with Slide(**slide_facts(row)) as slide:
                images.append(_image(f"{table}, row {number}: slide '{row['slide_id']}'", row, slide.shape))
        except SlideError:
            continue
    cohort.problems += copy_problems(images, cache)


def read_again(row: pd.Series, window: list[Any]) -> None:
    """Repeat the read that a `SlideError` came from."""
    with Slide(**slide_facts(row)) as slide:
        if window:
            *place, mpp = window
            slide.read(*place, mpp=mpp)


def _check_outlines(cohort: "Loaded", where: str, row: pd.Series, origin: tuple[int, int]) -> None:
    try:
        regions = read_regions(Path(row["regions"]), origin)
    except InputError as error:
        cohort.problems.append(f"{where}: {error}")
        return
    cohort.outlined[row["slide_id"]] = set(regions.outlines)
    if regions.has_regions:
        cohort.region_outlines.add(row["slide_id"])
    if regions.ignored:
        listed = ", ".join(f"{what} ({n})" for what, n in regions.ignored.items())
        cohort.notes.append(f"Slide '{row['slide_id']}': these annotations are ignored: {listed}.")
    if not regions.outlines:
        cohort.notes.append(f"Slide '{row['slide_id']}': no outline is classed cortex, white matter or exclude.")


def _image(where: str, row: pd.Series, shape: tuple[int, int]) -> Image:
    path = Path(row["path"])
    return Image(where, row.name, row["case_id"], shape, [path, *companions(path)], partial(_windows, path))


def _windows(path: Path, grid: int) -> Iterator[np.ndarray]:
    with Slide(path, mpp=0.05) as slide:  # the stored pixels, whatever size the file or the table gives them
        for top in spread(slide.shape[0], grid):
            for left in spread(slide.shape[1], grid):
                height, width = (min(WINDOW_PX, side) for side in slide.shape)
                yield slide.read(top, left, height, width, mpp=slide.mpp)
