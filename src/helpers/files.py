"""Writes that are whole or absent, and fingerprints of files and values."""

import hashlib
import json
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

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


def write_json(path: Path, value: object) -> None:
    with atomic(path) as scratch:
        scratch.write_text(json.dumps(value, indent=1, ensure_ascii=False), encoding="utf-8")


def files_under(path: Path) -> list[Path]:
    """Return the files in a folder and its subfolders, in order. A file stands for itself."""
    if path.is_dir():
        return [file for file in sorted(path.rglob("*")) if file.is_file()]
    return [path]


def digest(*values: object) -> str:
    """Return a fingerprint of values that JSON can hold."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]


def file_state(path: Path) -> tuple[int, ...]:
    """Return numbers that change if a file is written to or another takes its name, even with its size and date."""
    stat = path.stat()
    return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino


def remembered(cache: Path | None, name: str, files: Iterable[Path], compute: Callable[[], str]) -> str:
    """Return `compute()`, which is kept in `cache` under `name` for as long as `files` are not touched."""
    if cache is None:
        return compute()
    files = list(files)
    memo, state = cache / "digests" / f"{digest(name)}.memo", digest([(str(file), file_state(file)) for file in files])
    with suppress(FileNotFoundError):
        known = json.loads(memo.read_bytes())
        if known["state"] == state:
            return known["value"]
    value = compute()
    write_json(memo, {"state": state, "value": value, "file": str(files[0].absolute()) if files else ""})
    return value


def file_digest(path: Path, cache: Path | None = None) -> str:
    """Return a file's sha256. A large file's is remembered in `cache`."""
    if cache and path.stat().st_size >= LARGE_BYTES:
        return remembered(cache, str(path.resolve()), [path.resolve()], lambda: file_digest(path))
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def folder_digest(folder: Path, cache: Path | None = None) -> str:
    """Return a fingerprint of the names and contents of a folder's files."""
    files = files_under(folder)

    def compute() -> str:
        return digest({file.relative_to(folder).as_posix(): file_digest(file) for file in files})

    return remembered(cache, str(folder.resolve()), files, compute)


def content_digest(path: Path, cache: Path | None = None) -> str:
    """Return the fingerprint of a file or of a folder."""
    return folder_digest(path, cache) if path.is_dir() else file_digest(path, cache)
