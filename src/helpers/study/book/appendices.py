"""Pages gathered from the whole study: its departures from the papers, its credits, and the record of its run."""

import re

from helpers.study.book.contents import Contents, paper_title
from helpers.study.book.publishing import shown_parameters
from helpers.study.markup import macros
from helpers.study.runner.notebooks import Notebook


def departures(notebook: Notebook) -> str:
    """Return the list that follows “Where we depart from the paper”, with its links as seen from the book's root."""
    cells = ("".join(cell["source"]) + "\n" for cell in notebook.cells if cell["cell_type"] == "markdown")
    rests = (cell.partition("Where we depart from the paper")[2].partition("\n#")[0] + "\n" for cell in cells)
    lists = (re.search(r"^[-*] .*\n(\n*([-*] | +\S).*\n)*", rest, re.MULTILINE) for rest in rests)
    return "".join(found[0] for found in lists if found).replace("](../", "](")


def departures_page(contents: Contents) -> str:
    papers = {}
    for paper in contents.papers:
        pages = contents.pages_about(paper)
        chapters = []
        for notebook in contents.study.notebooks.values():
            own = [page for page in pages if page.notebook is notebook]
            if own and (listed := departures(notebook)):
                chapters.append((listed, own))
        papers[paper_title(paper)] = chapters
    return macros(__file__).departures(papers, contents.stem)


def data_credits(contents: Contents) -> str:
    """Return a section for each public source of the manifest, and one for the cohorts that have none."""
    sources, cohorts = contents.study.manifest.sources, contents.outcome.cohorts
    users = {
        name: [cohort.title for cohort in cohorts if any(file.startswith(f"{name}/") for file in cohort.checksums)]
        for name in sources
    }
    simulated = [cohort.title for cohort in cohorts if cohort.spec.evidence == "simulated"]
    own = [cohort.title for cohort in cohorts if cohort.spec.evidence == "own"]
    return macros(__file__).credits(sources, users, simulated, own)


def run_record_page(contents: Contents) -> str:
    return macros(__file__).run_record(contents.public_record, contents.outcome.pages, contents.stem, shown_parameters)
