"""Reading a rendered book: as files, and in Chromium."""

import os
import re
import shutil
import sys
from contextlib import contextmanager
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

from helpers import shipped

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(file.read_text(encoding="utf-8"))
        self.ids = {attributes.get("id") for _, attributes in self.elements}

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data if self.lasttag != "script" else ""


def read_pages(site):
    return {file: Page(file) for file in sorted(site.rglob("*.html")) if "_static" not in file.parts}


def broken_links(pages):
    """Return each address that leads to no file or anchor, or that would load something from outside the book."""
    broken = []
    for file, page in pages.items():
        for tag, attributes in page.elements:
            address = urlsplit(attributes.get("src") or attributes.get("href") or "")
            target = Path(os.path.normpath(file.parent / unquote(address.path))) if address.path else file
            if address.scheme or address.netloc:
                sound = tag == "a" or address.scheme == "data"
            else:
                anchored = not address.fragment or target not in pages or unquote(address.fragment) in pages[target].ids
                sound = target.is_file() and anchored
            if not sound:
                broken.append((file.name, address.geturl()))
    return broken


def files_holding(site, *secrets):
    """Return the files that hold a secret, one of this machine's folders, or the words of a scanner's header."""
    folders = (site.parent, shipped.ROOT, sys.prefix, Path.home(), os.environ.get("PATHBOOK_DATA") or site)
    needles = [*secrets, *(f"{folder}/" for folder in folders), "site-packages", "Aperio Image", "AppMag", "ScanScope"]
    found = []
    for file in (file for file in site.rglob("*") if file.is_file()):
        content = re.sub(rb"base64,[\w+/=]+", b"", file.read_bytes())  # where any short text can occur by chance
        found += [(file.name, needle) for needle in needles if needle.encode() in content]
    return found


@contextmanager
def browsing(**options):
    """Yield a tab, and the list that collects its errors, dialogs and outside requests. None is let through."""
    browser = os.environ.get("PATHBOOK_BROWSER") or next(filter(None, map(shutil.which, BROWSERS)), None)
    if not browser:
        pytest.skip("needs Chromium: put it on PATH, or name it in PATHBOOK_BROWSER")
    from playwright.sync_api import sync_playwright

    faults = []
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
        page = playwright.chromium.launch(executable_path=browser, args=flags).new_page(offline=True, **options)

        def note(fault):
            faults.append(f"{page.url}: {fault}")

        page.on("console", lambda message: message.type == "error" and note(f"{message.text} {message.location}"))
        page.on("pageerror", note)
        page.on("dialog", lambda dialog: (note(f"a dialog opened: {dialog.message}"), dialog.dismiss()))
        page.on("request", lambda sent: sent.url.startswith(("file:", "data:")) or note(f"requested {sent.url}"))
        yield page, faults
