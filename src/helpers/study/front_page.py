"""The front page: where each paper's claims stand, and for a user's book, what each page found."""

from collections.abc import Mapping
from urllib.parse import quote

import pandas as pd

from helpers.study import claims, html, summary
from helpers.study.contents import PAPERS, Contents
from helpers.study.ledger_page import SHOWN_ORDER, SIMULATED, UNTESTED, anchor, deciding_rows
from helpers.study.pages import as_text, raw
from helpers.study.planning import Page

WIDE = "---\nhtml_theme.sidebar_secondary.remove: true\n---\n"
OPEN_EXCLUSIONS = 6  # a longer list starts folded


def front_page(contents: Contents, gists: Mapping[str, html.Markup]) -> str:
    """Return the front page. `gists` holds each page's takeaways, by its stem."""
    blocks = [f"{WIDE}# {as_text(contents.study.manifest.title)}\n", _opening(contents), *_warnings(contents)]
    if contents.is_own:
        for stratum in contents.outcome.strata:
            if cards := [_card(contents, page, gists[contents.stem(page)]) for page in contents.pages_of(stratum)]:
                heading = stratum.title if len(contents.outcome.strata) > 1 else "What was found"
                blocks += [f"## {as_text(heading)}\n", raw(*cards)]
        blocks += ["## Against the published claims\n"] * bool(len(contents.ledger))
    if len(contents.ledger):
        blocks.append(raw(_scoreboard(contents)))
        each = " for each brain region and antibody" if contents.ledger["stratum"].any() else ""
        blocks.append(
            f"Each claim counts once{each}. [The ledger](ledger.md) lists them all, with our values and figures.\n"
        )
    if contents.study.profile == "quick":
        caveat = (
            "This is a `quick` build, meant for tests. It has few repeats, and any simulation is too small to rely on."
        )
        blocks.append(f"**{caveat}**\n")
    against = contents.ledger[contents.ledger["verdict"].isin(["differs", "not replicated", "method failed"])]
    if len(against):
        blocks += ["## Where we found something else\n", raw(claims.ledger_table(against, contents.links))]
    return "\n".join(blocks)


def _opening(contents: Contents) -> str:
    if not contents.is_own:
        return (
            "This book tests five computational-pathology papers claim by claim. Code computes every "
            "[verdict](evidence.md), and a simulation never confirms a paper. It is for research, not diagnosis.\n"
        )
    cited = " and ".join(paper.replace(" ", " et al. (") + ")" for paper in contents.papers)
    methods = f"These analyses follow the methods of [{cited}](references.md). " * bool(cited)
    return f"{methods}They are for research, not diagnosis.\n" if methods else "For research, not diagnosis.\n"


def _warnings(contents: Contents) -> list[str]:
    boxes = []
    if missing := summary.missing(contents.outcome):
        boxes.append(html.box("Missing from this build", html.bullets(missing), kind="warning"))
    if len(excluded := summary.exclusions(contents.outcome)):
        listed = html.table(excluded.rename(columns=str.capitalize))
        listed = html.folded("Each one, with its reason", listed, shown=len(excluded) <= OPEN_EXCLUSIONS)
        boxes.append(html.box(f"Excluded from the results: {len(excluded)}", listed, kind="warning"))
    return [raw(box) for box in boxes]


def _picture(contents: Contents, page: Page) -> html.Markup:
    """Return a page's cover figure, or else its first, as a link to it with its evidence label."""
    for name in (page.notebook.cover, *page.report.figures):
        for file in (page.folder / "figures" / f"{name}.{ending}" for ending in ("png", "jpeg")):
            if file.exists():
                stem, alt = contents.stem(page), f"A figure from “{page.notebook.title}”"
                image = html.tag("img", src=quote(f"{stem}/figures/{file.name}"), alt=alt)
                label = html.badge(page.stratum.cohort.spec.evidence)
                return html.tag("div", html.link(image, f"{stem}.html", f"figure-{name}"), label, class_="pb-cover")
    return html.Markup()


def _card(contents: Contents, page: Page, gist: html.Markup) -> html.Markup:
    title = html.tag("b", html.link(page.notebook.title, f"{contents.stem(page)}.html"))
    return html.tag("div", html.tag("div", title, gist), _picture(contents, page), class_="pb-finding")


def _cover(contents: Contents, paper: str) -> html.Markup:
    """Return a picture from the cohort that tests most of a paper's claims. A page that names a cover goes first."""
    tested = contents.ledger.query("paper == @paper and evidence != 'none'")
    pages = [page for page in contents.outcome.pages if paper in contents.papers_of(page.stratum.cohort)]
    pages.sort(
        key=lambda page: (
            -(here := tested["cohort"] == page.stratum.cohort.name).sum(),
            page.notebook.cover not in page.report.figures,
            not (here & (tested["chapter"] == page.notebook.name)).any(),
        )
    )
    return next(filter(None, (_picture(contents, page) for page in pages)), html.Markup())


def _scoreboard(contents: Contents) -> html.Markup:
    deciding = deciding_rows(contents.ledger)
    standings = [
        name for name in SHOWN_ORDER if name != SIMULATED or not contents.is_own or name in set(deciding["standing"])
    ]
    rows = []
    for paper in contents.papers:
        of_paper = deciding[deciding["paper"] == paper]
        for stratum in sorted(set(of_paper["stratum"]) or {""}, key=lambda name: (not name, name)):
            title = f"{PAPERS[paper]}: {stratum}" if stratum else PAPERS[paper]
            name = html.tag("div", html.link(title, "ledger.html", anchor(paper)), html.tag("small", paper))
            cover = "" if contents.is_own else _cover(contents, paper)
            cells = [html.tag("th", html.tag("div", cover, name), scope="row")]
            for standing in standings:
                own = of_paper[(of_paper["stratum"] == stratum) & (of_paper["standing"] == standing)]
                cells.append(html.tag("td", _tally(own, paper, standing) if len(own) else "", data_label=standing))
            rows.append(html.tag("tr", *cells))
    head = html.tag("tr", *(html.tag("th", name, scope="col") for name in ("Study", *standings)))
    return html.tag("table", html.tag("thead", head), html.tag("tbody", *rows), class_="pb-board")


def _tally(rows: pd.DataFrame, paper: str, standing: str) -> html.Markup:
    """Return the count of each verdict, over one claim as an example or the commonest reason for having no test."""
    counts = [
        html.tag("span", html.tag("b", n), " ", html.badge(str(verdict)), class_="pb-count")
        for verdict, n in rows["verdict"].value_counts().items()
    ]
    if standing == UNTESTED:
        note = rows["reason"].mode()[0]
        note = note if (rows["reason"] == note).all() else f"Most often: {note}"
    else:
        # A claim with a rule is a finding, where the others may only describe the cohort.
        usual = rows[rows["verdict"] == rows["verdict"].mode()[0]]
        example = min(usual["claim_id"], key=lambda name: claims.all_claims()[name].holds is None)
        note = "Such as: " * (len(rows) > 1) + claims.all_claims()[example].statement
    listed = html.link(html.joined(counts, " "), "ledger.html", anchor(paper, standing))
    return html.joined([listed, html.tag("small", note, title=note)], "")
