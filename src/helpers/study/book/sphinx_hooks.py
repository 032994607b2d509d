"""A Sphinx extension for the book. The theme writes a page's title into its print header without escaping it."""

from html import escape
from typing import Any

from sphinx.application import Sphinx


def _escape_title(app: Sphinx, name: str, template: str, context: dict[str, Any], tree: object) -> None:
    if "pagetitle" in context:
        context["pagetitle"] = escape(context["pagetitle"])


def setup(app: Sphinx) -> None:
    app.connect("html-page-context", _escape_title, priority=900)
