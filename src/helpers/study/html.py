"""Small pieces of HTML. Every function escapes what it is given, so users' text stays text."""

import base64
import math
from collections.abc import Iterable
from html import escape
from urllib.parse import quote

import pandas as pd

EVIDENCE = {
    "published": "The paper's own data",
    "independent": "Other real, public data",
    "simulated": "Simulated data: it checks the method, and cannot confirm the paper",
    "own": "Your own cohort",
    "none": "Nothing could test this",
}


class Markup(str):
    """HTML that is already escaped."""


def text(value: object) -> Markup:
    if isinstance(value, Markup):
        return value
    return Markup(escape(number(value) if isinstance(value, float) else "" if value is None else str(value)))


def number(value: float, digits: int = 3) -> str:
    """Return a number for reading: `digits` significant figures, whole numbers in full, and a dash for none."""
    if math.isnan(value):
        return "–"
    whole = math.isfinite(value) and (abs(value) >= 10**digits or float(value).is_integer())
    return (f"{value:,.0f}" if whole else f"{value:.{digits}g}".replace("e-0", "e-")).replace("-", "−")


def tag(name: str, *children: object, **attributes: object) -> Markup:
    """Return an element. Write `class_` for `class`."""
    listed = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(str(value))}"' for key, value in attributes.items()
    )
    return Markup(f"<{name}{listed}>" + ("" if name in ("img", "br") else f"{''.join(map(text, children))}</{name}>"))


def link(label: object, path: str, anchor: str = "") -> Markup:
    return tag("a", label, href=quote(path) + (f"#{anchor}" if anchor else ""))


def download(label: object, path: str) -> Markup:
    return tag("a", label, href=quote(path), download="")


def joined(items: Iterable[object], between: str = " · ") -> Markup:
    return Markup(text(between).join(map(text, items)))


def folded(summary: object, *children: object, shown: bool = False) -> Markup:
    """Return content that a click on its summary opens and closes."""
    return tag("details", tag("summary", summary), *children, **({"open": ""} if shown else {}))


def bullets(items: Iterable[object]) -> Markup:
    return tag("ul", *(tag("li", item) for item in items))


def badge(label: str) -> Markup:
    """Return an evidence label or a verdict."""
    return tag("span", label, class_=f"pb-badge pb-{label.replace(' ', '-')}", title=EVIDENCE.get(label, label))


def box(title: str, *children: object, kind: str = "note") -> Markup:
    return tag("div", tag("p", title, class_="admonition-title"), *children, class_=f"admonition {kind}")


def table(rows: pd.DataFrame, class_: str = "") -> Markup:
    head = tag("thead", tag("tr", *(tag("th", name) for name in rows.columns)))
    body = tag("tbody", *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows.itertuples(index=False)))
    return tag("div", tag("table", head, body, class_=f"table {class_}".strip()), class_="pb-scroll")


def inline_image(content: bytes, subtype: str) -> str:
    return f"data:image/{subtype};base64,{base64.b64encode(content).decode()}"
