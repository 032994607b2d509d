"""The pages of a study, each with a key for all that it rests on, and whether its stored results still hold."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from helpers.files import content_digest, digest
from helpers.study import shipped
from helpers.study.claims import all_claims
from helpers.study.code_digests import code_digest
from helpers.study.cohorts import can_read, freeze
from helpers.study.job import REPORT_FILE, Report
from helpers.study.notebooks import Notebook
from helpers.study.output import Stamp, is_unchanged, read_stamp
from helpers.study.strata import Stratum
from helpers.study.study import Study

CODE = "pathbook's code or a library"


@dataclass(eq=False)
class Page:
    """A chapter on one stratum of a cohort. `rests_on` has a fingerprint of each thing that decides its results."""

    notebook: Notebook
    stratum: Stratum
    parameters: dict[str, Any]
    table: Path
    rests_on: dict[str, str]
    before: list["Page"]  # the stratum's pages up to this one
    folder: Path

    @property
    def key(self) -> str:
        return digest(self.rests_on)

    @property
    def label(self) -> str:
        return f"{self.notebook.name} on {self.stratum.label}"

    @property
    def earlier(self) -> list["Page"]:
        """The pages whose results it reads."""
        return [page for page in self.before if page.notebook.name in self.notebook.after]

    @property
    def changed(self) -> list[str]:
        """The parameters whose values are not the notebook's own."""
        return [name for name, value in self.parameters.items() if value != self.notebook.defaults[name]]

    @property
    def is_finished(self) -> bool:
        return read_stamp(self.folder) is not None

    @property
    def stamp(self) -> Stamp:
        stamp = read_stamp(self.folder)
        assert stamp is not None
        return stamp

    @property
    def report(self) -> Report:
        return Report.model_validate_json((self.folder / REPORT_FILE).read_bytes())


def plan(study: Study, stratum: Stratum) -> list[Page]:
    if stratum.rows is None:
        return []
    cohort = stratum.cohort
    table, content = freeze(study, cohort, stratum.rows)
    pages: list[Page] = []
    for notebook in study.chapters_of(cohort.name):
        parameters = study.parameters(notebook, cohort.name)
        files = notebook.input_files(parameters, study.folder) + [shipped.ROOT / name for name in notebook.inputs]
        claims = {name: claim.model_dump() for name, claim in all_claims().items() if claim.chapter == notebook.name}
        rests_on = {
            "the notebook": digest([(cell["source"], cell["metadata"].get("tags", [])) for cell in notebook.cells]),
            CODE: code_digest(notebook.imports),
            "a parameter": digest(parameters),
            "a model or another named file": digest([content_digest(file, study.cache) for file in files]),
            "the table or one of its files": digest(content, cohort.simulation),
            "the cohort's description": digest(
                cohort.spec.kind, cohort.spec.evidence, cohort.spec.note, cohort.credits, stratum.other_stain
            ),
            "the device": study.device,
            "an earlier chapter": digest([page.key for page in pages if page.notebook.name in notebook.after]),
            "a claim": digest(claims),
        }
        folder = study.results / cohort.name / stratum.folder / notebook.name
        pages.append(Page(notebook, stratum, parameters, table, rests_on, list(pages), folder))
    return pages


def stale_pages(study: Study, pages: list[Page]) -> dict[Page, str]:
    """Return the pages that have to run, each with the reason."""
    stale: dict[Page, str] = {}
    for page in pages:
        if reason := why_stale(study, page):
            stale[page] = reason
        elif any(earlier in stale for earlier in page.earlier):
            stale[page] = "an earlier chapter has to run again"
    return stale


def why_stale(study: Study, page: Page) -> str:
    if reason := why_unlike(study, page.folder, page.rests_on):
        return reason
    report = page.report
    if report.missing:
        return "something was missing last time"
    for name, window in report.unread.items():
        if can_read(page.stratum.cohort, name, window):
            return "a file that could not be read can be read now"
    return ""


def why_unlike(study: Study, folder: Path, rests_on: dict[str, str]) -> str:
    """Return why a folder does not hold the whole results of `rests_on`, or nothing if it does."""
    stamp = read_stamp(folder)
    if stamp is None:
        return "it has not run"
    if stamp.rests_on.keys() != rests_on.keys():
        return "another version of pathbook made them" if not stamp.rests_on else "the study's strata changed"
    if changed := [what for what, value in rests_on.items() if stamp.rests_on[what] != value]:
        return f"{changed[0]} changed"
    if not all(is_unchanged(folder / name, sha256, study.cache) for name, sha256 in stamp.files.items()):
        return "a result file was edited or removed"
    return ""
