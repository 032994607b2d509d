"""The page of every claim, sorted by where it stands."""

import re

import pandas as pd

from helpers.study import claims, html
from helpers.study.contents import Contents, paper_title
from helpers.study.pages import raw

# A claim stands under the first of these that any of its rows earns.
STANDINGS = {
    "Differed": ["differs", "not replicated"],
    "Held on real data": ["reproduced", "replicated"],
    "Only checked in simulation": ["method failed", "method checked"],
    "Could not be tested": ["too few cases", "not applicable", "no data"],
}
DIFFERED, HELD, SIMULATED, UNTESTED = STANDINGS
SHOWN_ORDER = (HELD, DIFFERED, SIMULATED, UNTESTED)


def deciding_rows(ledger: pd.DataFrame) -> pd.DataFrame:
    """Return the row that decides each claim's `standing`, so that it counts once for each stratum that tests it."""
    standing = {verdict: name for name, verdicts in STANDINGS.items() for verdict in verdicts}
    ranked = ledger.sort_values("verdict", key=lambda verdicts: verdicts.map(list(standing).index), kind="stable")
    deciding = ranked.drop_duplicates(["claim_id", "stratum"]).sort_index()
    return deciding.assign(standing=deciding["verdict"].map(standing))


def anchor(*names: str) -> str:
    return re.sub(r"\W+", "-", " ".join(names).lower())


def ledger_page(contents: Contents) -> str:
    ledger = contents.ledger
    keys = ["claim_id", "stratum"]
    standings = ledger.join(deciding_rows(ledger).set_index(keys)["standing"], on=keys)["standing"]
    blocks = [
        "# The claims ledger\n",
        "A claim has a row for each cohort, brain region and antibody that tested it. "
        "Each value of ours links to its figure, and has its 95 % interval beneath it where it has one. "
        "[How verdicts are reached](evidence.md) explains the labels.\n",
        raw(html.tag("p", html.download("Download the ledger (CSV)", "claims.csv"), class_="pb-files")),
    ]
    for paper in contents.papers:
        blocks.append(f"({anchor(paper)})=\n## {paper_title(paper)}\n")
        if paper not in set(ledger["paper"]):
            blocks.append("Cohorts of this kind can test none of the paper's claims.\n")
        for standing in SHOWN_ORDER:
            if len(rows := ledger[(ledger["paper"] == paper) & (standings == standing)]):
                blocks.append(f"({anchor(paper, standing)})=\n### {standing}: {len(rows.drop_duplicates(keys))}\n")
                blocks.append(raw(claims.ledger_table(rows, contents.links)))
    return "\n".join(blocks)
