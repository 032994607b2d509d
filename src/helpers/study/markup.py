"""HTML from Jinja templates, which escape every value, so that users' text stays text."""

import base64
import re
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from helpers.words import number

EVIDENCE = {
    "published": "The paper's own data",
    "independent": "Other real, public data",
    "simulated": "Simulated data: it checks the method, and cannot confirm the paper",
    "own": "Your own cohort",
    "none": "Nothing could test this",
}


def _for_reading(value: object) -> object:
    if isinstance(value, float):
        return number(value)
    return "" if value is None else value


def markdown(title: str) -> Markup:
    """Escape a title for Markdown."""
    return Markup(re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(title.split())))


def html_block(markup: Markup) -> Markup:
    """Return HTML as a Markdown block, on one line so that nothing in it can end the block."""
    return Markup("```{raw} html\n" + " ".join(markup.splitlines()) + "\n```\n")


_FOLDER = Path(__file__).parent
ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_FOLDER),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
    finalize=_for_reading,
)
ENVIRONMENT.filters.update(number=number, markdown=markdown, html_block=html_block)
ENVIRONMENT.globals["EVIDENCE"] = EVIDENCE


@cache
def macros(module_file: str) -> Any:
    """Return the macros of the template that lies beside a module and has its name, as functions."""
    return ENVIRONMENT.get_template(Path(module_file).relative_to(_FOLDER).with_suffix(".jinja").as_posix()).module


def inline_image(content: bytes, subtype: str) -> str:
    return f"data:image/{subtype};base64,{base64.b64encode(content).decode()}"
