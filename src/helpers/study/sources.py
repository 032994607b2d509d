"""Public data: from the folder that `PATHBOOK_DATA` names, or downloaded once, and always verified."""

import csv
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, model_validator

from helpers.errors import InputError, Unavailable, suggest
from helpers.files import digest, file_digest
from helpers.study.cache import cached_folder
from helpers.vocabulary import plain_name

TIMEOUT_S = 15


class Block(BaseModel, extra="forbid"):
    """Some lines of `key: value` in a manifest."""

    @model_validator(mode="before")
    @classmethod
    def _tidy_keys(cls, values: Any) -> Any:
        """Accept `Title` for `title`, and a key with nothing after it as absent."""
        if not isinstance(values, dict):
            return values
        if len({plain_name(key) for key in values}) < len(values):
            raise ValueError("a key is given twice, in two spellings. Keep one.")
        return {plain_name(key): value for key, value in values.items() if value not in ("", "~", "null")}


class PublicFile(Block):
    url: str = Field(pattern="^https?://")
    sha256: str = Field(pattern="^[0-9a-f]{64}$")


class Source(Block):
    credit: str
    licence: str
    files: dict[str, PublicFile] = {}
    listing: str | None = None  # a CSV of `file, sha256, url`, for a data set of many files


@dataclass
class Fetch:
    """Call with a data set and a file name to get a verified local path. `used` records the checksums."""

    sources: dict[str, Source]
    folder: Path  # the manifest's
    cache: Path = Path()  # for files that an adapter makes from the public ones
    used: dict[tuple[str, str], str] = field(default_factory=dict)

    def files(self, dataset: str) -> dict[str, PublicFile]:
        if dataset not in self.sources:
            raise InputError(f"The manifest's 'sources' has no '{dataset}'. {suggest(dataset, self.sources)}")
        source = self.sources[dataset]
        return source.files | (_listing(self.folder / source.listing) if source.listing else {})

    def made_folder(self, name: str, module: str, fill: Callable[[Path], None]) -> Path:
        """Return a folder that `fill` makes, once, from the files fetched so far. `module` holds the code for that."""
        return cached_folder(self.cache, name, digest(sorted(self.used.values())), module, fill)

    def __call__(self, dataset: str, name: str) -> Path:
        file = self.files(dataset)[name]
        self.used[dataset, name] = file.sha256
        mirror = os.environ.get("PATHBOOK_DATA")
        local = Path(mirror, dataset, name).absolute() if mirror else None
        if local and local.is_file() and file_digest(local) == file.sha256:
            return local
        try:
            return _download(file, f"{dataset}/{name}")
        except (OSError, ValueError) as error:  # pooch raises ValueError for a wrong checksum
            cause = "the download has the wrong checksum" if type(error) is ValueError else "the download failed"
            if local and local.is_file():
                cause = f"the copy under PATHBOOK_DATA has the wrong checksum, and {cause}"
            raise Unavailable(
                f"{dataset}/{name} is missing: {cause}. Connect to the internet and build again, or save {file.url} "
                f"as {dataset}/{name} in a folder and set PATHBOOK_DATA to that folder."
            ) from error


@cache
def _listing(path: Path) -> dict[str, PublicFile]:
    with path.open(encoding="utf-8", newline="") as file:
        return {row["file"]: PublicFile(url=row["url"], sha256=row["sha256"]) for row in csv.DictReader(file)}


def _download(file: PublicFile, name: str) -> Path:
    import pooch

    pooch.get_logger().setLevel("WARNING")
    path = Path(os.environ.get("PATHBOOK_DOWNLOADS") or pooch.os_cache("pathbook"), name)
    downloader = pooch.HTTPDownloader(timeout=TIMEOUT_S)
    return Path(pooch.retrieve(file.url, f"sha256:{file.sha256}", path.name, path.parent, downloader=downloader))
