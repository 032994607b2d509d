"""The index of `<out>/cache`: what each entry was made from, so that those which nothing can use are removed."""

import json
import shutil
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from pydantic import BaseModel

from helpers.files import digest, files_under, write_json
from helpers.study.code_digests import code_digest


class Entry(BaseModel):
    files: dict[str, tuple[int, int]]  # the size and time of each, by its path in the cache
    code: dict[str, str]  # the fingerprint of each module that made it
    path: str = ""  # of the slide, volume or table that it describes
    content: str = ""  # and the fingerprint of that


def register(folder: Path, made: Path, code: Mapping[str, str], path: str = "", content: str = "") -> None:
    """Enter a file or a folder that has just been written into the cache `folder`."""
    files = {file.relative_to(folder).as_posix(): _size_and_time(file) for file in files_under(made)}
    entry = Entry(files=files, code=dict(code), path=path, content=content)
    write_json(folder / "index" / f"{digest(made.relative_to(folder).as_posix())}.entry", entry.model_dump())


def cached_folder(folder: Path, name: str, key: str, module: str, fill: Callable[[Path], None]) -> Path:
    """Return a folder in the cache that `fill` writes, whole or not at all, once for each `key` and `module`'s code."""
    code = {module: code_digest(f"import {module}")}
    made = folder / name / digest(key, code)
    if not made.exists():
        scratch = made.with_suffix(".part")
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir(parents=True)
        fill(scratch)
        register(folder, scratch.rename(made), code)
    return made


def prune(folder: Path, inputs: Collection[tuple[str, str]]) -> None:
    """Remove what older code made, and what describes a file that is gone or has changed.

    `inputs` holds the path and the fingerprint of each file that the study has now. Results for other settings stay,
    since going back to those settings would use them. So does any file that is not as it was registered.
    """
    paths, contents = {path for path, _ in inputs}, {content for _, content in inputs}

    @cache
    def code_now(module: str) -> str:
        return code_digest(f"import {module}")

    for listing in folder.glob("index/*.entry"):
        entry = Entry.model_validate_json(listing.read_bytes())
        old_code = any(code_now(module) != then for module, then in entry.code.items())
        changed_or_gone = bool(entry.path) and (entry.path in paths or not Path(entry.path).exists())
        if old_code or (changed_or_gone and entry.content not in contents):
            _remove(folder, entry)
            listing.unlink()
    for memo in folder.glob("digests/*.memo"):
        if not Path(json.loads(memo.read_bytes())["file"]).exists():
            memo.unlink()


def _remove(folder: Path, entry: Entry) -> None:
    for name, written in entry.files.items():
        file = folder / name
        if file.exists() and _size_and_time(file) == written:
            file.unlink()
        with suppress(OSError):  # it still holds something
            file.parent.rmdir()


def _size_and_time(file: Path) -> tuple[int, int]:
    stat = file.stat()
    return stat.st_size, stat.st_mtime_ns
