"""Running each chapter on each cohort, and only where something that it rests on has changed.

A chapter works in `<out>/work`. Its folder moves into `<out>/results` in one rename when it has finished, and
results that no longer match their inputs move to `<out>/outdated`.
"""

import itertools
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import joblib
from filelock import FileLock, Timeout
from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TaskID, TextColumn
from rich.text import Text

from helpers.errors import ChapterFailed, InputError
from helpers.study.cache import discard, file_digest, write_json
from helpers.study.cohorts import Loaded, load_cohort
from helpers.study.job import JOB_FILE, REPORT_FILE, Job, Report
from helpers.study.planning import STAMP_FILE, Page, Stamp, is_current, plan
from helpers.study.study import Study

BOOK_STAMP = ".pathbook"  # marks an html folder as ours to replace
EXECUTED = "executed.ipynb"
SUMMARIES = ("claims.csv", "excluded.csv", "run.json")
MAX_JOBS = 4  # cohorts at once, by default. Each may be measuring a slide, which takes up to 3 GB.


@dataclass
class Outcome:
    cohorts: list[Loaded]
    pages: list[Page]  # those that are finished and up to date


@contextmanager
def locked(study: Study) -> Iterator[None]:
    """Hold the output folder, which two runs cannot share."""
    study.cache.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(study.cache / "lock").acquire(timeout=0)
    except Timeout as error:
        raise InputError(f"{study.out} is in use by another run. Wait for it, or choose another --out.") from error
    with lock:
        yield


def run_study(study: Study, console: Console) -> Outcome:
    """Bring the wanted chapters up to date. Other chapters' results are kept if they still hold."""
    names = [name for name in study.manifest.cohorts if study.wanted(name) or (study.results / name).exists()]
    cohorts = load_cohorts(study, names, console)
    pages = [page for cohort in cohorts for page in plan(study, cohort)]
    current = {page.folder for page in pages if is_current(study, page)}
    for stamp in study.results.glob(f"*/*/{STAMP_FILE}"):
        if stamp.parent not in current:
            retire(study, stamp.parent)
    wanted = [page for page in pages if page.notebook in study.wanted(page.cohort.name)]
    run_pages(study, wanted, current, console)
    return Outcome(cohorts, [page for page in pages if page.folder.exists()])


def run_pages(study: Study, pages: list[Page], current: set[Path], console: Console) -> None:
    """Run those that are not `current`: each cohort's in order, and `study.jobs` cohorts at once."""
    for page in pages:
        if page.folder not in current:
            retire(study, page.folder)
    cancelled, counter = threading.Event(), itertools.count(1)
    progress = Progress(
        SpinnerColumn(), TextColumn("{task.description}", markup=False), console=console, transient=True
    )

    def run_cohort(own: list[Page]) -> None:
        for page in own:
            label = f"{page.notebook.name} on {page.cohort.name}"
            earlier = [other for other in own if other.notebook.name in page.notebook.after]
            if cancelled.is_set():
                return
            if page.folder in current:
                outcome = "unchanged"
            elif stopped := [other for other in earlier if not other.folder.exists() or other.report.stopped]:
                outcome = f"skipped, because {stopped[0].notebook.name} measured nothing"
            else:
                task = progress.add_task(label)
                run_page(study, page, partial(_tell, progress, task, label), cancelled)
                progress.remove_task(task)
                outcome = f"{page.stamp.seconds:.0f} s"
            console.print(f"[{next(counter)}/{len(pages)}] {label}: {outcome}")

    with progress, ThreadPoolExecutor(study.jobs or min(joblib.cpu_count(), MAX_JOBS)) as pool:
        try:
            chains = [list(own) for _, own in itertools.groupby(pages, lambda page: page.cohort.name)]
            for chain in as_completed([pool.submit(run_cohort, own) for own in chains]):
                chain.result()
        finally:
            cancelled.set()  # after a failure or Ctrl-C, the others end at once


def _tell(progress: Progress, task: TaskID, label: str, step: str) -> None:
    progress.update(task, description=f"{label} {step}")


def load_cohorts(study: Study, names: list[str], console: Console) -> list[Loaded]:
    """Load cohorts, raising every problem at once and before any time goes into simulating."""
    cohorts = [load_cohort(study, name, simulate=False) for name in names]
    if problems := study.problems + [problem for cohort in cohorts for problem in cohort.problems]:
        raise InputError(*problems)
    for at, cohort in enumerate(cohorts):
        if cohort.spec.simulate is not None:
            with console.status(Text(f"Simulating {cohort.name}")):
                cohorts[at] = load_cohort(study, cohort.name)
            if cohorts[at].problems:
                raise InputError(*cohorts[at].problems)
        for note in cohort.notes:
            console.print(f"{cohort.name}: {note}")
    return cohorts


def retire(study: Study, folder: Path) -> None:
    """Take a chapter's results out of `results`, and with them the summaries and the book that showed them."""
    for name in SUMMARIES:
        (study.results / name).unlink(missing_ok=True)
    if (study.out / "html" / BOOK_STAMP).exists():
        discard(study.out / "html")
    if folder.exists():
        aside = study.out / "outdated" / folder.relative_to(study.results)
        shutil.rmtree(aside, ignore_errors=True)
        aside.parent.mkdir(parents=True, exist_ok=True)
        folder.rename(aside)


def job_for(study: Study, page: Page, workplace: Path) -> Job:
    """Return a page's job, with an empty folder under `workplace` for its results."""
    folder, spec = workplace / page.notebook.name, page.cohort.spec
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return Job(
        chapter=page.notebook.name,
        cohort=page.cohort.name,
        kind=spec.kind,
        evidence=spec.evidence,
        note=spec.note,
        credits=page.cohort.credits,
        table=page.table,
        study=study.folder,
        folder=folder,
        results=page.folder.parent,
        cache=study.cache,
        device=study.device,
        earlier_parameters={
            name: study.parameters(study.notebooks[name], page.cohort.name) for name in page.notebook.after
        },
        scheduler=study.scheduler,
    )


def run_page(study: Study, page: Page, tell: Callable[[str], None], cancelled: threading.Event) -> None:
    from helpers.study.kernel import execute

    workplace = study.out / "work" / page.cohort.name
    job = job_for(study, page, workplace)
    (workplace / JOB_FILE).write_text(job.model_dump_json(), encoding="utf-8")
    unfinished = workplace / f"{page.notebook.name}.unfinished.ipynb"
    changed = {name: page.parameters[name] for name in page.changed}
    start = time.perf_counter()
    try:
        execute(page.notebook.path, unfinished, changed, workplace, tell, cancelled)
        report = Report.model_validate_json((job.folder / REPORT_FILE).read_bytes())
        if unshown := {finding.figure for finding in report.findings.values()} - set(report.figures):
            raise ChapterFailed(f"its claims link to figures that it does not show: {', '.join(sorted(unshown))}")
    except ChapterFailed as error:
        shutil.rmtree(job.folder)
        raise ChapterFailed(
            f"{page.notebook.name} failed on cohort {page.cohort.name}: {error}\nSee {unfinished}"
        ) from error
    seconds = time.perf_counter() - start
    unfinished.rename(job.folder / EXECUTED)
    files = {
        file.relative_to(job.folder).as_posix(): file_digest(file) for file in job.folder.rglob("*") if file.is_file()
    }
    write_json(job.folder / STAMP_FILE, Stamp(key=page.key, seconds=seconds, files=files).model_dump())
    page.folder.parent.mkdir(parents=True, exist_ok=True)
    job.folder.rename(page.folder)
    shutil.rmtree(workplace)
