"""A notebook's link to the study: its cohort, its result files, its claims and what it shows the reader."""

import hashlib
import io
import math
import os
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NoReturn, Self, TypeVar
from urllib.parse import quote

import matplotlib.pyplot as plt
import pandas as pd
from IPython import get_ipython
from IPython.display import HTML, display
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from helpers import plots
from helpers.confounding import batch_table, confounding_warning
from helpers.errors import InputError, SlideError
from helpers.files import write_json
from helpers.study import claims, html
from helpers.study.job import JOB_FILE, REPORT_FILE, Finding, Job, Report
from helpers.study.scratch import Scratch
from helpers.study.sheets import read_csv, write_csv

Item = TypeVar("Item")
OPEN_ROWS = 16  # a longer table starts folded
PAGE_DPI = 110  # so that a small figure's type is about the size of the page's


class Chapter:
    """One run of a notebook on one brain region and antibody of a cohort. `table` has their checked rows."""

    def __init__(self, job: Job) -> None:
        self.job, self.table, self.report = job, pd.read_parquet(job.table), Report()
        self.kind, self.evidence, self.folder, self.cache = job.kind, job.evidence, job.folder, job.cache
        self._spellings = Counter(row_id.casefold() for row_id in set(self.table.iloc[:, 0]))
        self.folder.mkdir(parents=True, exist_ok=True)
        self._write_report()
        plots.use_book_style()

    @classmethod
    def open(cls, chapter: str, manifest: str, cohort: str) -> Self:
        """Take the runner's job. Anywhere else, prepare the cohort and the earlier chapters, and work in `scratch`."""
        if Path(JOB_FILE).exists():
            return cls(Job.model_validate_json(Path(JOB_FILE).read_bytes()))
        command = [sys.executable, "-m", "helpers.study.standalone", chapter, manifest, str(cohort)]
        prepared = subprocess.run(command, capture_output=True, encoding="utf-8")
        if prepared.returncode:
            raise InputError(prepared.stderr.strip())
        print(prepared.stderr, end="")
        job = Job.model_validate_json(prepared.stdout)
        _guard_edits(Scratch(job.cache.parent, job.folder))
        return cls(job)

    def earlier(self, chapter: str) -> Path:
        """Return the results folder of a chapter that this one comes after, and take over its exclusions."""
        folder = self.job.earlier[chapter]
        for name, reason in Report.model_validate_json((folder / REPORT_FILE).read_bytes()).excluded.items():
            self.exclude(name, reason)
        return folder

    def save(self, table: pd.DataFrame, name: str) -> None:
        """Write a result file, as CSV or Parquet by its ending. The index is not written."""
        if name.endswith(".parquet"):
            table.to_parquet(self.folder / name, index=False)
        else:
            write_csv(table, self.folder / name)

    def read(self, file: Path) -> pd.DataFrame:
        """Read a CSV result file, with its ids as the text they were."""
        return read_csv(file)

    def file_for(self, row_id: str, ending: str, subfolder: str, chapter: str = "") -> Path:
        """Return one slide's file in this or an earlier chapter. An id that cannot name a file gets a safe stand-in."""
        stem = re.sub(r"[^A-Za-z0-9_.-]|^\.", "_", row_id)[:80]
        if stem != row_id or self._spellings[row_id.casefold()] > 1:
            stem += "~" + hashlib.sha256(row_id.encode()).hexdigest()[:8]
        if chapter:
            return self.job.earlier[chapter] / subfolder / f"{stem}{ending}"
        (self.folder / subfolder).mkdir(exist_ok=True)
        return self.folder / subfolder / f"{stem}{ending}"

    def url(self, file: Path) -> str:
        """Return the address of a result file as seen from this page."""
        return Path(os.path.relpath(file)).as_posix()

    def exclude(self, row_id: str, reason: str | SlideError) -> None:
        self.report.excluded[row_id] = str(reason)
        if isinstance(reason, SlideError) and reason.window is not None:
            self.report.unread[row_id] = reason.window
        self.table = self.table[self.table.iloc[:, 0] != row_id]
        self._write_report()

    def use(self, device: Item) -> Item:
        """Record the device that the chapter's networks run on, and return it."""
        self.report.device = str(device)
        self._write_report()
        return device

    def notify(self, note: str) -> None:
        """Repeat something that the page says in the terminal, at the end of every run."""
        self.report.notes.append(note)
        self._write_report()

    def record_predicted(self, regions: dict[str, list[str]]) -> None:
        """Record the regions that a network gave each slide, so that a later run can say which were lost."""
        self.report.predicted = regions
        self._write_report()

    def lacks(self, what: str) -> None:
        """Record, and say, that something the chapter wanted could not be had. `--strict` then fails."""
        self.report.missing.append(what)
        self._write_report()
        self.show(html.box("Missing", html.tag("p", what), kind="warning"))

    def claim(
        self, claim_id: str, ours: float, *, cases: int, figure: str, not_applicable: str = "", **numbers: float | None
    ) -> None:
        """Record our value for a claim, with any of `low`, `high`, `p` and `truth`, and the figure that shows it."""
        if claims.all_claims()[claim_id].chapter != self.job.chapter:
            raise ValueError(f"{claim_id} belongs to another chapter")
        finite = {
            key: float(v) if v is not None and math.isfinite(v) else None
            for key, v in {"ours": ours, **numbers}.items()
        }
        self.report.findings[claim_id] = Finding(
            **finite, cases=int(cases), figure=figure, not_applicable=self.job.other_stain or not_applicable
        )
        self._write_report()

    def has_claim(self, claim_id: str) -> bool:
        return claim_id in claims.all_claims()

    def ledger(self) -> pd.DataFrame:
        """Return the ledger rows, with verdicts, of the claims recorded so far."""
        return claims.as_frame(
            claims.tested_rows(self.report.findings, self.evidence, cohort=self.job.cohort, stratum=self.job.stratum)
        )

    def progress(self, items: Collection[Item], what: str) -> Iterator[Item]:
        """Yield the items, telling the terminal how far along they are."""
        for done, item in enumerate(items):
            (self.folder.parent / "progress").write_text(f"{what} {done + 1}/{len(items)}", encoding="utf-8")
            yield item
        (self.folder.parent / "progress").write_text("")

    def stop(self, reason: str, *, results_saved: bool = False) -> NoReturn:
        """End the page here, without failing the run. Chapters that come after it run only if its `results_saved`."""
        self.show(html.box("This page ends here", html.tag("p", reason)))
        self.report.stopped = not results_saved
        self._write_report()
        raise SystemExit(0)

    def show(self, *markup: html.Markup) -> None:
        display(HTML("".join(markup)))

    def say(self, *sentences: str) -> None:
        """Show a paragraph of plain text."""
        self.show(html.tag("p", " ".join(filter(None, sentences))))

    def describe(self, *sentences: str) -> None:
        """Show what data the page rests on, with its evidence label and credits."""
        label = html.tag("p", html.badge(self.evidence), f" {html.EVIDENCE[self.evidence]}.")
        credits = [html.tag("p", html.tag("small", credit)) for credit in self.job.credits]
        self.show(
            html.box("Data", label, html.tag("p", " ".join([self._subject(), *sentences, self.job.note])), *credits)
        )

    def takeaways(self, points: Iterable[str]) -> None:
        """Show the main results. The book moves the output of the cell tagged `takeaways` to the top of the page."""
        label = html.tag(
            "p", html.badge(self.evidence), f" {html.EVIDENCE[self.evidence]}. {self._subject()} {self.job.note}"
        )
        self.show(html.box("Takeaways", html.bullets(filter(None, points)), label, kind="tip"))

    def figure(
        self,
        figure: Figure,
        name: str,
        caption: str,
        *,
        alt: str,
        data: pd.DataFrame | None = None,
        photo: bool = False,
    ) -> None:
        """Show and close a figure, and save it with its data. A `photo` is stored as JPEG."""
        subtype, content = "jpeg" if photo else "png", io.BytesIO()
        picture = _drawn(figure)
        if self.job.stratum:  # so that the picture names its stratum wherever it is pasted
            picture = _under_heading(picture, self.job.stratum)
        picture.save(content, subtype, **({"quality": 88, "subsampling": 0} if photo else {}))
        plt.close(figure)
        file = self.folder / "figures" / f"{name}.{subtype}"
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(content.getvalue())
        # The notebook holds the picture itself, and the book's page takes it from `data-file`.
        source = {"src": html.inline_image(content.getvalue(), subtype), "data_file": quote(self.url(file))}
        width, height = (round(PAGE_DPI * side / figure.dpi) for side in picture.size)
        image = html.tag("img", **source, alt=alt, width=width, height=height)
        self._captioned(name, caption, data, image, html.link("Full size", self.url(file)))

    def embed(self, content: html.Markup, name: str, caption: str, *, data: pd.DataFrame | None = None) -> None:
        """Show HTML of the chapter's own, such as a viewer, as a figure."""
        self._captioned(name, caption, data, content)

    def tabulate(self, table: pd.DataFrame, name: str, caption: str) -> None:
        """Show a table, without its index, and save it unrounded."""
        shown = html.table(table)
        if len(table) > OPEN_ROWS:
            shown = html.folded(f"Show all {len(table):,} rows", shown)
        self._captioned(name, caption, table, shown)

    def show_batches(self, rows: pd.DataFrame, by: str = "diagnosis") -> None:
        """Show how the groups in `by` are spread over staining batches, pixel sizes, scanners and compressions."""
        table = batch_table(rows, by)
        if table.empty:
            return self.say("No batch is stated, and nothing shows that the cases were scanned in different ways.")
        self.tabulate(table, "batches", f"Cases by batch and {by}. {confounding_warning(rows, by)}")

    def compare_with_paper(self) -> None:
        """Show this page's rows of the ledger."""
        ledger = self.ledger()
        if ledger.empty:
            return self.say("This cohort tests none of the paper's claims.")
        tally = ", ".join(f"{verdict} ({n})" for verdict, n in ledger["verdict"].value_counts().items())
        self.show(
            html.folded(f"Claims tested here: {tally}", claims.ledger_table(ledger), shown=len(ledger) <= OPEN_ROWS)
        )

    def _captioned(
        self, name: str, caption: str, data: pd.DataFrame | None, content: html.Markup, *links: html.Markup
    ) -> None:
        if name in self.report.figures and Path(JOB_FILE).exists():
            raise ValueError(f"two figures are called {name}")
        if data is not None:
            self.save(data, f"figures/{name}.csv")
            links = (html.link("Data (CSV)", self.url(self.folder / "figures" / f"{name}.csv")), *links)
        if self.job.stratum:
            caption = f"{self.job.stratum}: {caption}"
        notes = [html.badge(self.evidence), f" {caption} ", html.tag("span", html.joined(links), class_="pb-files")]
        self.report.figures.append(name)
        self._write_report()
        self.show(html.tag("figure", content, html.tag("figcaption", *notes), id=f"figure-{name}", class_="pb-figure"))

    def _subject(self) -> str:
        """Name the brain region and the antibody, where the table states them."""
        stated = {"Brain region": self.job.brain_region, "Antibody": self.job.antibody}
        sentences = [f"{what}: {value}." for what, value in stated.items() if value]
        if self.job.other_stain:
            sentences.append("That is not the paper's stain, so this page tests none of its claims.")
        return " ".join(sentences)

    def _write_report(self) -> None:
        write_json(self.folder / REPORT_FILE, self.report.model_dump())


def _guard_edits(scratch: Scratch) -> None:
    shell = get_ipython()
    if shell is None:
        return
    for event, callback in {"pre_run_cell": scratch.before_cell, "post_run_cell": scratch.after_cell}.items():
        for earlier in list(shell.events.callbacks[event]):
            if isinstance(getattr(earlier, "__self__", None), Scratch):  # from the last time that this cell ran
                shell.events.unregister(event, earlier)
        shell.events.register(event, callback)


def _under_heading(picture: Image.Image, text: str) -> Image.Image:
    heading = Figure((picture.width / plt.rcParams["savefig.dpi"], 0.25))
    heading.text(0.005, 0.5, text, va="center", weight="bold")
    strip = _drawn(heading)
    both = Image.new("RGB", (picture.width, strip.height + picture.height), "white")
    both.paste(strip)
    both.paste(picture, (0, strip.height))
    return both


def _drawn(figure: Figure) -> Image.Image:
    """Return the pixels that `savefig` would write. It draws a figure twice, where once is enough."""
    figure.set_dpi(plt.rcParams["savefig.dpi"])
    content, size = FigureCanvasAgg(figure).print_to_buffer()
    return Image.frombytes("RGBA", size, content).convert("RGB")
