"""Repeating a run from its run.json, and saying whether its inputs and results were the same."""

import json
from pathlib import Path
from typing import Any

from helpers.errors import InputError
from helpers.study.runner.record import FORMAT, run_record
from helpers.study.runner.running import Outcome
from helpers.study.runner.study import Study


def take_settings(study: Study, file: Path) -> dict[str, Any]:
    """Set a study up as a record says, and return the record. Files are still where the manifest says."""
    try:
        record = json.loads(file.read_bytes())
        study.profile, chapters = record["profile"], record["chapters"]
        newer = record["format"] > FORMAT
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"--repeat {file}: this is not the run.json of a run. Give the one in its results or book."
        ) from error
    if newer:
        raise InputError(f"--repeat {file}: a newer pathbook wrote it. Upgrade pathbook.")
    study.only = study.only or tuple({page["chapter"]: None for page in chapters})
    for page in chapters:
        cohort, notebook = page["cohort"], study.notebooks.get(page["chapter"])
        if cohort not in study.manifest.cohorts or notebook is None:
            raise InputError(f"--repeat {file}: {study.path} has no {page['chapter']} on a cohort '{cohort}'. Add it.")
        recorded = {
            name: value
            for name, value in page["parameters"].items()
            if name in notebook.defaults and not notebook.files_in(name, value)
        }
        study.chosen.setdefault((cohort, notebook.name), {}).update(recorded)
    return record


def differences(record: dict[str, Any], study: Study, outcome: Outcome) -> list[str]:
    """Return how a finished run differs from the one that it was to repeat, in what went in or came out."""
    then, now = _facts(record), _facts(run_record(study, outcome))
    return [
        f"{name}: was {value}, is {now.get(name, 'absent')}" for name, value in then.items() if now.get(name) != value
    ]


def _facts(record: dict[str, Any]) -> dict[str, Any]:
    facts = {f"version of {name}": version for name, version in record["versions"].items()}
    facts |= {
        f"{cohort}, {name}": value for cohort, inputs in record["inputs"].items() for name, value in inputs.items()
    }
    for page in record["chapters"]:
        own = {"device": page["device"], **page["parameters"], **page.get("sha256", {}), **page.get("files", {})}
        facts |= {f"{page['cohort']}/{page['chapter']}, {name}": value for name, value in own.items()}
    return facts
