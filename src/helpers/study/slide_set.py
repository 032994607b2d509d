"""A cohort's slides, each opened at its pixel size."""

from pathlib import Path

import pandas as pd

from helpers.slides.annotations import Regions, read_regions
from helpers.slides.reader import Slide
from helpers.slides.scan import Section
from helpers.slides.survey import survey
from helpers.study.chapter import Chapter
from helpers.study.slide_check import slide_facts
from helpers.study.specimen_set import SpecimenSet


class SlideSet(SpecimenSet):
    """`open` and the functions given to `map` get a `Section`."""

    def __init__(self, run: Chapter) -> None:
        super().__init__(run, run.table, noun="slide", facts=slide_facts, opener=Slide, attach=Section, survey=survey)

    def drawn(self, slide_id: str) -> Regions | None:
        """Return the regions outlined on a slide, or None if it has no annotation file."""
        row = self.table.loc[slide_id]
        if pd.isna(row["regions"]):
            return None
        with Slide(**slide_facts(row)) as slide:
            return read_regions(Path(row["regions"]), slide.origin).without_text()
