"""The book's generated pages: the front page with its ledger, and executed notebooks made fit to publish."""

import re

import nbformat
import pandas as pd

from helpers.study import claims, html
from helpers.study.runner import EXECUTED, Page

PAPERS = {
    "Vega 2021": "Tau in white matter",
    "Vizcarra 2020": "Amyloid scores across institutions",
    "Koga 2021": "A decision tree for PSP and CBD",
    "Rajab 2023": "Neuropathology features of dementia",
    "Song 2023": "MAMBA: survival from 3D pathology",
}


def as_text(title: str) -> str:
    """Escape a title for Markdown."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(title.split()))


def raw(*markup: html.Markup) -> str:
    """Return HTML as a Markdown block, on one line so that nothing in it can end the block."""
    return "```{raw} html\n" + " ".join("".join(markup).splitlines()) + "\n```\n"


def front_page(
    title: str, ledger: pd.DataFrame, excluded: pd.DataFrame, missing: list[str], links: dict[tuple[str, str], str]
) -> str:
    """Return the front page. `links` gives the address of each finished cohort and chapter."""
    blocks = [f"# {as_text(title)}\n", "```{include} _intro.md\n```\n"]
    if missing:
        blocks.append(raw(html.box("Missing from this build", html.bullets(missing), kind="warning")))
    if len(excluded):
        listed = html.table(excluded.rename(columns=str.capitalize))
        blocks.append(raw(html.box(f"Excluded from the results: {len(excluded)}", listed, kind="warning")))
    tally = pd.DataFrame(
        {
            "Study": html.link(f"{subject} ({paper})", "", _anchor(paper)),
            "Verdicts": html.tag(
                "span",
                *(
                    html.tag("span", f"{n} ", html.badge(str(verdict)), class_="pb-count")
                    for verdict, n in ledger.loc[ledger["paper"] == paper, "verdict"].value_counts().items()
                ),
            ),
        }
        for paper, subject in PAPERS.items()
    )
    blocks.append(raw(html.table(tally)))
    against = ledger[ledger["verdict"].isin(["differs", "not replicated", "method failed"])]
    if len(against):
        blocks += ["## Where we found something else\n", raw(claims.ledger_table(against, links))]
    files = [html.link(name, name) for name in ("claims.csv", "excluded.csv", "run.json")]
    blocks += [
        "## The claims ledger\n",
        "Each of our values links to its figure, and has its 95 % interval beneath it where it has one. "
        "[How verdicts are reached](evidence.md) explains the labels.\n",
        raw(html.tag("p", "Download ", files[0], ", ", files[1], " or ", files[2], ".")),
    ]
    for paper, subject in PAPERS.items():
        rows = ledger[ledger["paper"] == paper]
        blocks.append(f"({_anchor(paper)})=\n### {subject} ({paper})\n")
        for label, part in (
            ("tested", rows[rows["evidence"] != "none"]),
            ("with no data", rows[rows["evidence"] == "none"]),
        ):
            if len(part):
                shown = {"open": ""} if label == "tested" else {}
                summary = html.tag("summary", f"Claims {label}: {len(part)}")
                blocks.append(raw(html.tag("details", summary, claims.ledger_table(part, links), **shown)))
    return "\n".join(blocks)


def _anchor(paper: str) -> str:
    return paper.lower().replace(" ", "-")


def missing_page(title: str, reason: str) -> str:
    return f"# {as_text(title)}\n\n" + raw(
        html.box("The data for this page is missing", html.tag("p", reason), kind="warning")
    )


def _fold_together(cells: list[nbformat.NotebookNode]) -> list[nbformat.NotebookNode]:
    """Join each code cell that shows nothing to the next, so that a run of them folds into one line."""
    joined: list[nbformat.NotebookNode] = []
    for cell in cells:
        if joined and cell.cell_type == joined[-1].cell_type == "code" and not joined[-1].outputs:
            cell.source = f"{joined.pop().source}\n\n{cell.source}"
        joined.append(cell)
    return joined


def publishable(page: Page) -> nbformat.NotebookNode:
    """Return an executed notebook with its takeaways first, its code folded, and no warning or local path."""
    executed = nbformat.read(page.folder / EXECUTED, 4)
    cells, takeaways = [], []
    for cell in executed.cells:
        tags = cell.metadata.get("tags", [])
        cell.metadata = nbformat.NotebookNode(tags=tags)
        cells.append(cell)
        if cell.cell_type != "code":
            continue
        stopped = any(output.output_type == "error" for output in cell.outputs)
        cell.outputs = [
            output for output in cell.outputs if output.output_type != "error" and output.get("name") != "stderr"
        ]
        tags.append("hide-input")
        if "injected-parameters" in tags:
            changed = [item for item in page.shown_parameters.items() if item not in page.notebook.defaults.items()]
            cell.source = "\n".join(["# Set for this run", *(f"{name} = {value!r}" for name, value in changed)])
        if "takeaways" in tags:
            shown = [html.Markup(output.data["text/html"]) for output in cell.outputs if "data" in output]
            takeaways = [nbformat.v4.new_markdown_cell(raw(*shown), id="takeaways")]
            tags[-1], cell.outputs = "remove-cell", []
        if stopped:
            break
    cells = _fold_together(cells)
    kept = {key: executed.metadata[key] for key in ("kernelspec", "language_info")}
    return nbformat.v4.new_notebook(cells=[cells[0], *takeaways, *cells[1:]], metadata=kept)
