"""Checking a cohort's slide and annotation files from their headers, without decoding any pixels."""

from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from helpers.errors import InputError, SlideError
from helpers.slides.annotations import read_regions
from helpers.slides.reader import NoPixelSize, Slide

if TYPE_CHECKING:
    from helpers.study.cohorts import Loaded


def check_slides(cohort: "Loaded", table: Path) -> None:
    """Add to the cohort's problems, unreadable slides, notes and outlines."""
    assert cohort.rows is not None
    for number, row in cohort.rows.iterrows():
        where, slide = f"{table}, row {number}: slide '{row['slide_id']}'", None
        try:
            if row["path"]:
                with Slide(row["path"], None if pd.isna(row["mpp"]) else row["mpp"]) as slide:
                    pass
        except NoPixelSize as error:
            cohort.problems.append(f"{where}: {error}")
        except SlideError as error:
            cohort.unreadable.append(f"{where}: {error}")
        if not row["regions"]:
            continue
        try:
            regions = read_regions(Path(row["regions"]), slide.origin if slide else (0, 0))
        except InputError as error:
            cohort.problems.append(f"{where}: {error}")
            continue
        cohort.outlined[row["slide_id"]] = set(regions.outlines)
        if regions.ignored:
            listed = ", ".join(f"{what} ({n})" for what, n in regions.ignored.items())
            cohort.notes.append(f"Slide '{row['slide_id']}': these annotations are ignored: {listed}.")
        if not regions.outlines:
            cohort.notes.append(f"Slide '{row['slide_id']}': no outline is classed cortex, white matter or exclude.")
