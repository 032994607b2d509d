"""The pages of a study, each with a key for all that it rests on, and whether its stored results still hold."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from helpers.study import shipped
from helpers.study.cache import code_digest, digest, file_digest
from helpers.study.claims import all_claims
from helpers.study.cohorts import Loaded, freeze
from helpers.study.job import REPORT_FILE, Report
from helpers.study.notebooks import Notebook
from helpers.study.study import Study

STAMP_FILE = ".finished.json"


class Stamp(BaseModel):
    key: str
    seconds: float
    files: dict[str, str]


@dataclass
class Page:
    """A chapter on a cohort. `key` changes whenever its results could."""

    notebook: Notebook
    cohort: Loaded
    parameters: dict[str, Any]
    table: Path
    key: str
    folder: Path

    @property
    def shown_parameters(self) -> dict[str, Any]:
        """The parameters with files reduced to their names, so that no local path is published."""
        shown = dict(self.parameters)
        for name, value in shown.items():
            if files := {file: Path(file).name for file in self.notebook.files_in(name, value)}:
                shown[name] = [files.get(item, item) for item in value] if isinstance(value, list) else files[value]
        return shown

    @property
    def changed(self) -> list[str]:
        """The parameters whose values are not the notebook's own."""
        return [name for name, value in self.parameters.items() if value != self.notebook.defaults[name]]

    @property
    def stamp(self) -> Stamp:
        return Stamp.model_validate_json((self.folder / STAMP_FILE).read_bytes())

    @property
    def report(self) -> Report:
        return Report.model_validate_json((self.folder / REPORT_FILE).read_bytes())


def plan(study: Study, cohort: Loaded) -> list[Page]:
    if cohort.rows is None:
        return []
    table, content = freeze(study, cohort)
    pages: dict[str, Page] = {}
    for notebook in study.chapters_of(cohort.name):
        parameters = study.parameters(notebook, cohort.name)
        files = [study.folder / file for file in notebook.named_files(parameters)]
        key = digest(
            [(cell["source"], cell["metadata"].get("tags", [])) for cell in notebook.cells],
            code_digest(notebook.imports),
            parameters,
            [file_digest(file, study.cache) for file in (*files, *(shipped.ROOT / name for name in notebook.inputs))],
            [content, cohort.spec.kind, cohort.spec.evidence, cohort.spec.note, cohort.credits, study.device],
            [pages[name].key for name in notebook.after if name in pages],
            {name: claim.model_dump() for name, claim in all_claims().items() if claim.chapter == notebook.name},
        )
        pages[notebook.name] = Page(
            notebook, cohort, parameters, table, key, study.results / cohort.name / notebook.name
        )
    return list(pages.values())


def is_current(study: Study, page: Page) -> bool:
    if not (page.folder / STAMP_FILE).exists() or (stamp := page.stamp).key != page.key:
        return False
    files = {page.folder / name: sha256 for name, sha256 in stamp.files.items()}
    intact = all(file.exists() and file_digest(file, study.cache) == sha256 for file, sha256 in files.items())
    return intact and not page.report.missing
