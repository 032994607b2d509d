"""What the runner and a running notebook tell each other."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

JOB_FILE = "pathbook-job.json"  # in the kernel's working folder
REPORT_FILE = "report.json"  # beside the chapter's results


class Job(BaseModel):
    """One chapter on one cohort. It is passed in a file so that no local path enters the notebook."""

    chapter: str
    cohort: str
    kind: str
    evidence: str
    note: str
    credits: list[str]
    table: Path
    study: Path  # the manifest's folder
    folder: Path  # where to write results
    results: Path  # the cohort's finished chapters
    cache: Path
    device: str
    earlier_parameters: dict[str, dict[str, Any]] = {}  # of the chapters that it comes after
    scheduler: str = ""  # a Dask scheduler's address


class Finding(BaseModel):
    """Our side of a claim. The ledger computes the verdict from it."""

    ours: float | None
    low: float | None = None
    high: float | None = None
    p: float | None = None
    truth: float | None = None  # what a simulation planted
    cases: int  # in the smallest group that the number rests on
    figure: str
    not_applicable: str = ""  # why the cohort cannot test the claim


class Report(BaseModel):
    findings: dict[str, Finding] = {}
    excluded: dict[str, str] = {}
    device: str = "cpu"
    stopped: bool = False  # the page ended early, so later chapters have nothing to read
    figures: list[str] = []
    missing: list[str] = []  # things that could not be had, such as an encoder
