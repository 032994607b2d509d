"""A cohort's slides, each opened at its pixel size."""

from pathlib import Path

import pandas as pd

from helpers.slides.annotations import Regions, read_regions
from helpers.slides.reader import Slide
from helpers.slides.survey import survey
from helpers.slides.tiles import Section
from helpers.study.chapter.image_set import ImageSet
from helpers.study.chapter.run import Chapter
from helpers.study.cohorts.slide_files import slide_facts


class SlideSet(ImageSet):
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

    def outline_summary(self) -> pd.DataFrame:
        """Return, in words, the regions `outlined` on each slide and its `annotations_ignored`."""
        rows = []
        for name in self.table.index:
            drawn = self.drawn(name) or Regions({}, {})
            rows.append((name, ", ".join(sorted(drawn.outlines)), drawn.ignored_in_words))
        return pd.DataFrame(rows, columns=["slide_id", "outlined", "annotations_ignored"])
