"""Assembling the pages and rendering them with Jupyter Book."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import yaml

from helpers.errors import ChapterFailed, InputError
from helpers.study import appendices, guides, html, pages, shipped
from helpers.study.cache import code_digest, digest, discard, file_digest
from helpers.study.contents import Contents, cohort_title
from helpers.study.front_page import front_page
from helpers.study.job import REPORT_FILE
from helpers.study.ledger_page import ledger_page
from helpers.study.planning import STAMP_FILE
from helpers.study.runner import BOOK_STAMP, EXECUTED, SUMMARIES, Outcome
from helpers.study.sheets import write_csv
from helpers.study.study import Study

PRIVATE = shutil.ignore_patterns(EXECUTED, STAMP_FILE, REPORT_FILE, "*.parquet", "*.npz", "*.safetensors")


def render_book(study: Study, outcome: Outcome) -> Path:
    """Render `<out>/html` unless it is up to date, and return its front page."""
    site, source = study.out / "html", study.out / "work" / ".book"
    if site.exists() and any(site.iterdir()) and not (site / BOOK_STAMP).exists():
        raise InputError(f"{site} holds files that pathbook did not write. Move them, or choose another --out.")
    written = [file for pattern in ("*.*", "_static/*", "_vendor/*/*") for file in sorted(shipped.BOOK.glob(pattern))]
    key = digest(
        study.manifest.model_dump(mode="json"),
        [(page.key, page.notebook.cover) for page in outcome.pages],
        [file_digest(file) for file in (*written, *(study.results / name for name in SUMMARIES)) if file.is_file()],
        code_digest(f"import {__name__}, helpers.study.sphinx_hooks"),
    )
    if (site / "index.html").exists() and (site / BOOK_STAMP).read_text() == key:
        return site / "index.html"
    for folder in (site, source):
        discard(folder)
    contents = Contents(study, outcome)
    notebooks = {contents.stem(page): pages.downloadable(page) for page in outcome.pages}
    _write_source(contents, notebooks, source)
    rendered = _build(source)
    for page in outcome.pages:
        stem = contents.stem(page)
        shutil.copytree(page.folder, rendered / stem, ignore=PRIVATE)
        _write(rendered / "_sources" / f"{stem}.ipynb", json.dumps(notebooks[stem], indent=1, ensure_ascii=False))
    # Jupyter Book would load every script of `_static` on every page, so these join it only now.
    shutil.copytree(shipped.BOOK / "_vendor", rendered / "_static" / "vendor", dirs_exist_ok=True)
    for name in SUMMARIES:
        shutil.copyfile(study.results / name, rendered / name)
    write_csv(contents.ledger, rendered / "claims.csv")
    (rendered / BOOK_STAMP).write_text(key)
    rendered.rename(site)
    shutil.rmtree(source)
    return site / "index.html"


def _build(source: Path) -> Path:
    # jsonschema would spend a second on importing this optional checker, which nothing here uses.
    program = "import sys; sys.modules['rfc3987_syntax'] = None; from jupyter_book.cli.main import main; main()"
    command = [sys.executable, "-c", program, "build", "--warningiserror", "--keep-going", "-q", "."]
    built = subprocess.run(command, cwd=source, capture_output=True, encoding="utf-8", errors="replace")
    if built.returncode:
        raise ChapterFailed(
            f"Jupyter Book could not render {source}:\n{built.stderr.partition('Traceback')[0] or built.stderr}"
        )
    return source / "_build" / "html"


def _write_source(contents: Contents, notebooks: dict[str, Any], source: Path) -> None:
    """Write every page, the table of contents and the settings. `notebooks` are the executed ones, by stem."""
    kinds = {cohort.spec.kind for cohort in contents.outcome.cohorts} if contents.is_own else None
    prose = [cell.source for notebook in notebooks.values() for cell in notebook.cells if cell.cell_type == "markdown"]
    texts = guides.written_pages(shipped.BOOK, kinds, prose)
    guide = [name for name in texts if name not in guides.REFERENCE]
    texts["credits"] = texts["credits"].replace("<!-- sources -->", appendices.data_credits(contents))
    texts |= {
        "index": front_page(contents, {stem: pages.gist(notebook) for stem, notebook in notebooks.items()}),
        "ledger": ledger_page(contents),
        "departures": appendices.departures_page(contents),
        "run-record": appendices.run_record_page(contents),
    }
    for name, text in texts.items():
        _write(source / f"{name}.md", text)

    def part(caption: str, *names: str) -> list[dict[str, Any]]:
        return [{"caption": caption, "chapters": [{"file": name} for name in names]}] * bool(names)

    parts = [
        *part("Overview", "ledger", "departures"),
        *_write_chapters(contents, notebooks, source),
        *part("Guide", *guide),
        *part("Reference", *guides.REFERENCE, "run-record"),
    ]
    _write(source / "_toc.yml", yaml.safe_dump({"format": "jb-book", "root": "index", "parts": parts}))
    # The theme writes the title into its pages as it is.
    title = str(html.text(" ".join(contents.study.manifest.title.split())))
    settings = yaml.safe_load((shipped.BOOK / "_config.yml").read_bytes()) | {"title": title}
    _write(source / "_config.yml", yaml.safe_dump(settings))
    (source / "_static").mkdir()
    for file in shipped.BOOK.glob("_static/*.*"):
        shutil.copyfile(file, source / "_static" / file.name)


def _write_chapters(contents: Contents, notebooks: dict[str, Any], source: Path) -> list[dict[str, Any]]:
    """Write each cohort's pages, and return its part of the table of contents."""
    parts = []
    for cohort in contents.outcome.cohorts:
        chapters = []
        for notebook in contents.study.wanted(cohort.name) if cohort.missing else ():
            stem = f"{contents.folders[cohort.name]}/{notebook.name}"
            _write(source / f"{stem}.md", pages.missing_page(notebook.title, cohort.missing))
            chapters.append({"file": stem})
        for page in contents.pages_of(cohort):
            stem, subtitle = contents.stem(page), cohort_title(cohort) * (len(contents.outcome.cohorts) > 1)
            files = {"the executed notebook": f"../_sources/{stem}.ipynb"}
            files |= {file.name: f"{page.notebook.name}/{file.name}" for file in sorted(page.folder.glob("*.csv"))}
            shown = pages.as_page(notebooks[stem], subtitle, (html.download(*file) for file in files.items()))
            _write(source / f"{stem}.ipynb", json.dumps(shown))
            chapters.append({"file": stem, "title": page.notebook.title})
        if chapters:
            parts.append({"caption": cohort_title(cohort), "chapters": chapters})
    return parts


def _write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")
