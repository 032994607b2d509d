"""Fingerprints of files, values and code, and writes that are whole or absent."""

import ast
import hashlib
import json
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

from helpers.study.shipped import PACKAGE

LARGE_BYTES = 4_000_000  # smaller files are hashed every time


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path to write to, which becomes `path` only if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def discard(folder: Path) -> None:
    """Delete a folder so that, if this is cut short, no part of it is left under its name."""
    aside = folder.with_name(f".{folder.name}.discarded")
    shutil.rmtree(aside, ignore_errors=True)
    if folder.exists():
        shutil.rmtree(folder.rename(aside))


def write_json(path: Path, value: object) -> None:
    with atomic(path) as scratch:
        scratch.write_text(json.dumps(value, indent=1, ensure_ascii=False), encoding="utf-8")


def digest(*values: object) -> str:
    """Return a fingerprint of values that JSON can hold."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]


def file_digest(path: Path, cache_dir: Path | None = None) -> str:
    """Return a file's sha256. A large file's is kept in `cache_dir` while its size and modification time stand."""
    stat = path.stat()
    if cache_dir is None or stat.st_size < LARGE_BYTES:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    memo = cache_dir / "digests" / digest(str(path.resolve()), stat.st_size, stat.st_mtime_ns)
    if not memo.exists():
        write_json(memo, file_digest(path))
    return json.loads(memo.read_text())


def folder_digest(folder: Path, cache_dir: Path) -> str:
    """Return a fingerprint of the files in a folder, kept while their names, sizes and modification times stand."""
    files = {file.relative_to(folder).as_posix(): file for file in sorted(folder.rglob("*")) if file.is_file()}
    stats = [(name, (stat := file.stat()).st_size, stat.st_mtime_ns) for name, file in files.items()]
    memo = cache_dir / "digests" / digest(str(folder.resolve()), stats)
    if not memo.exists():
        write_json(memo, digest({name: file_digest(file) for name, file in files.items()}))
    return json.loads(memo.read_text())


@cache
def library_versions() -> dict[str, str]:
    """Return the installed version of each library that pathbook depends on."""
    needs = [Requirement(line) for line in metadata.requires("pathbook") or []]
    return {need.name: metadata.version(need.name) for need in needs if not need.marker or need.marker.evaluate()}


def code_digest(source: str, package: Path = PACKAGE) -> str:
    """Return a fingerprint of every helper module that `source` imports, directly or not, and of the libraries."""
    seen: dict[str, str] = {}
    waiting = list(_imports(source))
    while waiting:
        name = waiting.pop()
        stem = package.joinpath(*name.split(".")[1:])
        file = next((file for file in (stem.with_suffix(".py"), stem / "__init__.py") if file.is_file()), None)
        if file and name not in seen:
            seen[name] = file.read_text(encoding="utf-8")
            waiting += _imports(seen[name])
    return digest(seen, library_versions())


@cache
def _imports(source: str) -> frozenset[str]:
    names = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)}
    return frozenset(name for name in names if name.split(".")[0] == "helpers")
