"""The files that sum up a run: claims.csv, excluded.csv and run.json."""

import platform
import re
from importlib import metadata
from pathlib import Path
from typing import Any

import pandas as pd

from helpers.study import claims
from helpers.study.cache import file_digest, library_versions, write_json
from helpers.study.planning import Page
from helpers.study.runner import Outcome
from helpers.study.sheets import write_csv
from helpers.study.study import Study

FORMAT = 1


def ledger(study: Study, outcome: Outcome) -> pd.DataFrame:
    """Return a row for each claim and each cohort that tested it, and a `no data` row for every other claim."""
    rows = [
        row
        for page in outcome.pages
        for row in claims.tested_rows(page.report.findings, page.cohort.name, page.cohort.spec.evidence)
    ]
    tested = {row["claim_id"] for row in rows}
    finished = {(page.cohort.name, page.notebook.name) for page in outcome.pages}
    waiting = {}
    for name in study.manifest.cohorts:
        missing = any(cohort.name == name and cohort.missing for cohort in outcome.cohorts)
        for notebook in study.chapters_of(name):
            if (name, notebook.name) not in finished:
                waiting[notebook.name] = (
                    f"The data of cohort {name} is missing." if missing else "Its chapter was not run."
                )
    for name, claim in claims.all_claims().items():
        if name not in tested:
            reason = waiting.get(str(claim.chapter), claim.untested)
            rows.append(claims.ledger_row(name, cohort="", evidence="none", verdict="no data", reason=reason))
    return claims.as_frame(rows)


def exclusions(outcome: Outcome) -> pd.DataFrame:
    rows = [(page.cohort.name, *excluded) for page in outcome.pages for excluded in page.report.excluded.items()]
    return pd.DataFrame(rows, columns=["cohort", "id", "reason"]).drop_duplicates(["cohort", "id"])


def missing(outcome: Outcome) -> list[str]:
    """Return what could not be had, and how to get it."""
    data = [f"{cohort.name}: {cohort.missing}" for cohort in outcome.cohorts if cohort.missing]
    return data + [f"{page.cohort.name}: {what}" for page in outcome.pages for what in page.report.missing]


def write_summaries(study: Study, outcome: Outcome) -> None:
    write_csv(ledger(study, outcome), study.results / "claims.csv")
    write_csv(exclusions(outcome), study.results / "excluded.csv")
    write_json(study.results / "run.json", run_record(study, outcome))


def run_record(study: Study, outcome: Outcome) -> dict[str, Any]:
    """Return what decides a run's results, and their checksums. It holds no path."""
    chapters = [
        {
            "cohort": page.cohort.name,
            "chapter": page.notebook.name,
            "seconds": page.stamp.seconds,
            "device": page.report.device,
            "seed": page.parameters.get("seed"),
            "parameters": page.shown_parameters,
            "sha256": _checksums(study, page),
        }
        for page in outcome.pages
    ]
    return {
        "format": FORMAT,
        "versions": {
            "pathbook": metadata.version("pathbook"),
            "python": platform.python_version(),
            **library_versions(),
        },
        "platform": f"{platform.system()} {platform.machine()}",
        "profile": study.profile,
        "device": study.device,
        "cohorts": {
            cohort.name: cohort.spec.model_dump(exclude={"table", "parameters"}, exclude_defaults=True)
            for cohort in outcome.cohorts
        },
        "chapters": chapters,
        "inputs": {cohort.name: cohort.checksums for cohort in outcome.cohorts},
        "missing": missing(outcome),
    }


def _checksums(study: Study, page: Page) -> dict[str, str]:
    """Of the notebook, the files that its parameters name, and its result tables."""
    named = map(Path, page.notebook.named_files(page.parameters))
    inputs = {file.name: file_digest(study.folder / file, study.cache) for file in (page.notebook.path, *named)}
    return inputs | {
        name: sha256 for name, sha256 in sorted(page.stamp.files.items()) if re.fullmatch(r"\w+\.csv", name)
    }
