"""A Sphinx extension for the book: it escapes what the theme does not, and does repeated work once."""

from functools import cache
from html import escape
from typing import Any

from sphinx.application import Sphinx
from sphinx.search.en import SearchEnglish


class _English(SearchEnglish):
    """Stems each word once for the whole search index, and not once for each page."""

    def __init__(self, options: dict[str, str]) -> None:
        super().__init__(options)
        self.stem = cache(self.stem)  # type: ignore[method-assign]


def _highlight_once(app: Sphinx) -> None:
    """A chapter's code is the same on the page of every cohort."""
    highlighter, done = app.builder.highlighter, {}  # type: ignore[attr-defined]
    highlight = highlighter.highlight_block

    def remembered(source: str, language: str, location: object = None, **options: Any) -> str:
        if (key := (source, language, repr(options))) not in done:
            done[key] = highlight(source, language, location=location, **options)
        return done[key]

    highlighter.highlight_block = remembered


def _escape_title(app: Sphinx, name: str, template: str, context: dict[str, Any], tree: object) -> None:
    """The theme writes a page's title into its print header as it is."""
    if "pagetitle" in context:
        context["pagetitle"] = escape(context["pagetitle"])


def setup(app: Sphinx) -> None:
    app.add_search_language(_English)
    app.connect("builder-inited", _highlight_once)
    app.connect("html-page-context", _escape_title, priority=900)
