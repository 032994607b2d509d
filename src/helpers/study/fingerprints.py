"""Fingerprints of a helper function and its arguments, and results stored under them."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

import joblib

from helpers.files import atomic, digest
from helpers.slides.annotations import Regions
from helpers.study.cache import register
from helpers.study.chapter import Chapter
from helpers.study.code_digests import code_digest

Result = TypeVar("Result")


class Stored(Mapping[str, Result]):
    """Results by id. Each is read from disk when asked for, so a large cohort need not fit in memory."""

    def __init__(self, files: dict[str, Path]) -> None:
        self._files = files

    def __getitem__(self, name: str) -> Result:
        return joblib.load(self._files[name])

    def __contains__(self, name: object) -> bool:
        return name in self._files

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)


def once(run: Chapter, function: Callable[..., Result], **settings: Any) -> Result:
    """Return `function(**settings)`, computed again only if an argument or the function's code has changed."""
    code = code_of(function)
    file = run.cache / function.__name__ / digest(code, hash_of(settings))
    if not file.exists():
        store(function(**settings), file)
        register(run.cache, file, code)
    return joblib.load(file)


def store(result: object, file: Path) -> None:
    with atomic(file) as scratch:
        joblib.dump(result, scratch, compress=1)


def code_of(*functions: Callable[..., object]) -> dict[str, str]:
    """Return the fingerprint of each function's module, by its name."""
    for function in functions:
        if not function.__module__.startswith("helpers."):
            raise TypeError(f"{function.__name__} must live in the helpers package, where changes to it can be seen.")
    return {function.__module__: code_digest(f"import {function.__module__}") for function in functions}


def hash_of(arguments: Mapping[str, Any]) -> str:
    return str(joblib.hash([joblib.hash((name, _identity(value))) for name, value in sorted(arguments.items())]))


def _identity(value: Any) -> object:
    """Return what decides an argument's effect. Equal tensors and strings do not always pickle to the same bytes."""
    if hasattr(value, "state_dict"):
        # A layer's settings, such as an encoder's input size, are neither weights nor always in its repr.
        settings = [
            (name, setting)
            for layer in value.modules()
            for name, setting in sorted(vars(layer).items())
            if isinstance(setting, int | float | str) and name != "training"
        ]
        weights = [joblib.hash(tensor.float().cpu().contiguous().numpy()) for tensor in value.state_dict().values()]
        return repr((value, settings)), weights
    if isinstance(value, Regions):
        return repr({name: outline.wkb for name, outline in value.outlines.items()})
    return [joblib.hash(_identity(item)) for item in value] if isinstance(value, list | tuple) else value
