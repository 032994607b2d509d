"""Pages gathered from the whole study: its departures from the papers, its credits, and the record of its run."""

import re

import pandas as pd

from helpers.study import html
from helpers.study.contents import Contents, cohort_title, paper_title
from helpers.study.notebooks import Notebook
from helpers.study.pages import as_text, raw
from helpers.study.publishing import shown_parameters


def departures(notebook: Notebook) -> str:
    """Return the list that follows “Where we depart from the paper”, with its links as seen from the book's root."""
    cells = ("".join(cell["source"]) + "\n" for cell in notebook.cells if cell["cell_type"] == "markdown")
    rests = (cell.partition("Where we depart from the paper")[2].partition("\n#")[0] + "\n" for cell in cells)
    lists = (re.search(r"^[-*] .*\n(\n*([-*] | +\S).*\n)*", rest, re.MULTILINE) for rest in rests)
    return "".join(found[0] for found in lists if found).replace("](../", "](")


def departures_page(contents: Contents) -> str:
    blocks = [
        "# Departures from the papers\n",
        "Every place where a chapter's method differs from its paper's, with the chapter's default parameters. "
        "The [run record](run-record.md) has the parameters that this book changed.\n",
    ]
    for paper in contents.papers:
        chapters: dict[str, list[html.Markup]] = {}
        for page in contents.outcome.pages:
            if paper in contents.papers_of(page.stratum.cohort):
                link = html.link(page.stratum.title, f"{contents.stem(page)}.html")
                chapters.setdefault(page.notebook.name, []).append(link)
        listed = [book for name, book in contents.study.notebooks.items() if name in chapters and departures(book)]
        blocks += [f"## {paper_title(paper)}\n"] * bool(listed)
        for notebook in listed:
            pages = html.tag("p", "Run on: ", html.joined(chapters[notebook.name]), class_="pb-files")
            blocks += [f"### {notebook.title}\n", departures(notebook), raw(pages)]
    return "\n".join(blocks)


def data_credits(contents: Contents) -> str:
    """Return a section for each public source of the manifest, and one for the cohorts that have none."""
    blocks = []
    for name, source in contents.study.manifest.sources.items():
        users = [c for c in contents.outcome.cohorts if any(file.startswith(f"{name}/") for file in c.checksums)]
        files = [html.tag("a", file, href=public.url) for file, public in source.files.items()]
        facts = {
            "Licence": source.licence,
            "Used in": html.joined(map(cohort_title, users), "; ") or "no page of this build",
            "Files": html.joined(files) or ("Many, each with its checksum in the run record" if users else ""),
        }
        listed = html.bullets(html.joined([f"{label}: ", fact], "") for label, fact in facts.items() if fact)
        blocks += [f"### {as_text(name)}\n", raw(html.tag("p", source.credit), listed)]
    others = {
        "simulated": ("Simulated cohorts", "pathbook generated these, and they hold no real tissue or person."),
        "own": (
            "Your own cohorts",
            "These are this study's own, and pathbook grants no licence to them.",
        ),
    }
    for evidence, (heading, sentence) in others.items():
        if titles := [cohort_title(cohort) for cohort in contents.outcome.cohorts if cohort.spec.evidence == evidence]:
            blocks += [f"### {heading}\n", raw(html.tag("p", sentence), html.bullets(titles))]
    return "\n".join(blocks)


def run_record_page(contents: Contents) -> str:
    record, chapters = contents.record, []
    for page in contents.outcome.pages:
        parameters = shown_parameters(page)
        chapters.append(
            {
                "Cohort": page.stratum.label,
                "Chapter": html.link(page.notebook.name, f"{contents.stem(page)}.html"),
                "Seconds": round(page.stamp.seconds),
                "Device": page.report.device,
                "Seed": str(parameters.get("seed", "–")),
                "Parameters not at their default": ", ".join(f"{name}={parameters[name]}" for name in page.changed),
            }
        )
    versions, minutes = record["versions"], sum(chapter["seconds"] for chapter in record["chapters"]) / 60
    opening = (
        f"pathbook {versions['pathbook']} made this book with the {record['profile']} profile, on Python "
        f"{versions['python']} and {record['platform']}. Its chapters took {minutes:.1f} minutes when they last ran."
    )
    opening += " The quick profile is for tests, so it has few repeats." * (record["profile"] == "quick")
    files = [html.download(name, name) for name in ("run.json", "claims.csv", "excluded.csv")]
    inputs = [
        html.folded(f"Inputs of {cohort}: {len(checksums)}", _pairs(checksums, "Input", "Checksum or settings"))
        for cohort, checksums in record["inputs"].items()
        if checksums
    ]
    return "\n".join(
        [
            "# Run record\n",
            raw(html.tag("p", opening), html.tag("p", "Download ", html.joined(files), class_="pb-files")),
            "## Chapters\n",
            raw(html.table(pd.DataFrame(chapters))) if chapters else "No chapter ran.\n",
            "## Inputs\n",
            "Each input file is known by its checksum, and each simulation by its settings.\n",
            raw(html.tag("div", *inputs)),
            "## Libraries\n",
            raw(html.folded(f"Versions: {len(versions)}", _pairs(versions, "Library", "Version"))),
        ]
    )


def _pairs(values: dict[str, str], *columns: str) -> html.Markup:
    return html.table(pd.DataFrame(values.items(), columns=list(columns)), "pb-pairs")
