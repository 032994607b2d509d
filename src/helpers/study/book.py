"""Assembling the pages and rendering them with Jupyter Book."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import yaml

from helpers.errors import ChapterFailed, InputError
from helpers.study import html, pages, shipped, summary
from helpers.study.cache import code_digest, digest, file_digest
from helpers.study.job import REPORT_FILE
from helpers.study.runner import BOOK_STAMP, EXECUTED, STAMP_FILE, SUMMARIES, Outcome
from helpers.study.study import Study


def render_book(study: Study, outcome: Outcome) -> Path:
    """Render `<out>/html` unless it is up to date, and return its front page."""
    site, source = study.out / "html", study.out / "work" / ".book"
    if site.exists() and any(site.iterdir()) and not (site / BOOK_STAMP).exists():
        raise InputError(f"{site} holds files that pathbook did not write. Move them, or choose another --out.")
    written = [
        file for file in sorted(shipped.BOOK.glob("*.*")) + sorted(shipped.BOOK.glob("_static/*")) if file.is_file()
    ]
    key = digest(
        [study.manifest.title, [(name, cohort.title) for name, cohort in study.manifest.cohorts.items()]],
        [page.key for page in outcome.pages],
        [file_digest(file) for file in (*written, *(study.results / name for name in SUMMARIES))],
        code_digest(f"import {__name__}"),
    )
    if (site / "index.html").exists() and (site / BOOK_STAMP).read_text() == key:
        return site / "index.html"
    for folder in (site, source):
        shutil.rmtree(folder, ignore_errors=True)
    (source / "_static").mkdir(parents=True)
    for file in written:
        shutil.copyfile(file, source / file.relative_to(shipped.BOOK))
    folders = _write_pages(study, outcome, source)
    command = [
        sys.executable,
        "-c",
        "from jupyter_book.cli.main import main; main()",
        "build",
        "--warningiserror",
        "--keep-going",
        "-q",
        ".",
    ]
    built = subprocess.run(command, cwd=source, capture_output=True, encoding="utf-8", errors="replace")
    if built.returncode:
        raise ChapterFailed(
            f"Jupyter Book could not render {source}:\n{built.stderr.partition('Traceback')[0] or built.stderr}"
        )
    rendered = source / "_build" / "html"
    private = shutil.ignore_patterns(EXECUTED, STAMP_FILE, REPORT_FILE, "*.parquet", "*.npz", "*.safetensors")
    for page in outcome.pages:
        shutil.copytree(page.folder, rendered / folders[page.cohort.name] / page.notebook.name, ignore=private)
    for name in SUMMARIES:
        shutil.copyfile(study.results / name, rendered / name)
    (rendered / BOOK_STAMP).write_text(key)
    rendered.rename(site)
    shutil.rmtree(source)
    return site / "index.html"


def _write_pages(study: Study, outcome: Outcome, source: Path) -> dict[str, str]:
    """Write the front page, the chapters, the contents and the title. Return each cohort's folder in the book."""
    folders: dict[str, str] = {}
    parts, links = [], {}
    for number, cohort in enumerate(outcome.cohorts, 1):
        plain = re.fullmatch(r"[A-Za-z0-9]\w*", cohort.name, re.ASCII)
        folder = folders[cohort.name] = cohort.name if plain else f"cohort-{number}"
        (source / folder).mkdir()
        names = []
        for notebook in study.wanted(cohort.name) if cohort.missing else ():
            (source / folder / f"{notebook.name}.md").write_text(
                pages.missing_page(notebook.title, cohort.missing), encoding="utf-8"
            )
            names.append(notebook.name)
        for page in (page for page in outcome.pages if page.cohort is cohort):
            nbformat.write(pages.publishable(page), source / folder / f"{page.notebook.name}.ipynb")
            links[cohort.name, page.notebook.name] = f"{folder}/{page.notebook.name}.html"
            names.append(page.notebook.name)
        if names:
            parts.append(
                {
                    "caption": cohort.spec.title or cohort.name,
                    "chapters": [{"file": f"{folder}/{name}"} for name in names],
                }
            )
    front = pages.front_page(
        study.manifest.title,
        summary.ledger(study, outcome),
        summary.exclusions(outcome),
        summary.missing(outcome),
        links,
    )
    (source / "index.md").write_text(front, encoding="utf-8")
    contents = yaml.safe_load((source / "_toc.yml").read_bytes())
    (source / "_toc.yml").write_text(yaml.safe_dump(contents | {"parts": parts + contents["parts"]}))
    # The theme writes the title into its pages as it is.
    title = str(html.text(" ".join(study.manifest.title.split())))
    (source / "_config.yml").write_text(
        yaml.safe_dump(yaml.safe_load((source / "_config.yml").read_bytes()) | {"title": title})
    )
    return folders
