"""A cohort's slides as a notebook sees them: apply a function to each, with caching and exclusions."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import joblib
import pandas as pd

from helpers.errors import SlideError
from helpers.slides.annotations import Regions, read_regions
from helpers.slides.reader import Slide
from helpers.slides.scan import Section
from helpers.slides.survey import survey
from helpers.study.cache import atomic, code_digest, digest
from helpers.study.chapter import Chapter

Result = TypeVar("Result")


class Stored(Mapping[str, Result]):
    """Results by slide id. Each is read from disk when asked for, so a large cohort need not fit in memory."""

    def __init__(self, files: dict[str, Path]) -> None:
        self._files = files

    def __getitem__(self, slide_id: str) -> Result:
        return joblib.load(self._files[slide_id])

    def __contains__(self, slide_id: object) -> bool:
        return slide_id in self._files

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)


class SlideSet:
    """Surveys a cohort's slides. `table` is indexed by slide id, and loses each slide that is excluded."""

    def __init__(self, run: Chapter) -> None:
        self._run = run
        self.table = run.table.set_index("slide_id", drop=False).rename_axis(None)
        self._code = _code_of(survey)
        self._surveys: dict[str, Path] = {}
        for slide_id in run.progress(self.table.index, "surveying"):
            row = self.table.loc[slide_id]
            file = self._file("survey", self._code, row)
            if self._store(file, slide_id, lambda row=row: _surveyed(row)):  # type: ignore[misc]
                self._surveys[slide_id] = file
        self.surveys: Stored[Any] = Stored(self._surveys)
        self._stop_if_empty()

    @contextmanager
    def open(self, slide_id: str) -> Iterator[Section]:
        with _open(self.table.loc[slide_id]) as slide:
            yield Section(slide, self.surveys[slide_id])

    def drawn(self, slide_id: str) -> Regions | None:
        """Return the regions outlined on a slide, or None if it has no annotation file."""
        row = self.table.loc[slide_id]
        if pd.isna(row["regions"]):
            return None
        with _open(row) as slide:
            return read_regions(Path(row["regions"]), slide.origin)

    def map(
        self,
        function: Callable[..., Result],
        *,
        each: Mapping[str, Mapping[str, Any] | Callable[[str], Any]] | None = None,
        only: Iterable[str] | None = None,
        **settings: Any,
    ) -> Stored[Result]:
        """Return `function(section, **settings)` for every slide, or for those in `only`.

        `each` holds further arguments that differ by slide, as mappings or functions of the slide id. A result is
        computed again only if the slide, an argument or the function's code has changed. A slide for which the
        function raises `SlideError` is excluded.
        """
        code = digest(self._code, _code_of(function), _hash(settings))
        files = {}
        ids = [slide_id for slide_id in (self.table.index if only is None else only) if slide_id in self.table.index]
        for slide_id in self._run.progress(ids, function.__name__.replace("_", " ")):
            own = {name: by(slide_id) if callable(by) else by[slide_id] for name, by in (each or {}).items()}
            file = self._file(function.__name__, digest(code, _hash(own)), self.table.loc[slide_id])

            def compute(slide_id: str = slide_id, own: dict[str, Any] = own) -> Result:
                with self.open(slide_id) as section:
                    return function(section, **settings, **own)

            if self._store(file, slide_id, compute):
                files[slide_id] = file
        self._stop_if_empty()
        return Stored(files)

    def once(self, function: Callable[..., Result], **settings: Any) -> Result:
        """Return `function(**settings)`, cached in the same way, for a step such as training that spans slides."""
        return once(self._run, function, **settings)

    def _file(self, step: str, code: str, row: pd.Series) -> Path:
        return self._run.cache / step / digest(code, row["path_digest"], repr(float(row["mpp"])))

    def _store(self, file: Path, slide_id: str, compute: Callable[[], object]) -> bool:
        if not file.exists():
            try:
                result = compute()
            except SlideError as error:
                self._run.exclude(slide_id, str(error))
                self.table = self.table.drop(slide_id)
                self._surveys.pop(slide_id, None)
                return False
            _dump(result, file)
        return True

    def _stop_if_empty(self) -> None:
        if self.table.empty:
            self._run.stop("No slide of this cohort could be measured. The front page gives the reason for each.")


def once(run: Chapter, function: Callable[..., Result], **settings: Any) -> Result:
    """Return `function(**settings)`, computed again only if an argument or the function's code has changed."""
    file = run.cache / function.__name__ / digest(_code_of(function), _hash(settings))
    if not file.exists():
        _dump(function(**settings), file)
    return joblib.load(file)


def _dump(result: object, file: Path) -> None:
    with atomic(file) as scratch:
        joblib.dump(result, scratch, compress=1)


def _hash(arguments: dict[str, Any]) -> str:
    return str(joblib.hash([joblib.hash((name, _identity(value))) for name, value in sorted(arguments.items())]))


def _open(row: pd.Series) -> Slide:
    return Slide(row["path"], None if pd.isna(row["mpp"]) else float(row["mpp"]))


def _surveyed(row: pd.Series) -> object:
    with _open(row) as slide:
        return survey(slide)


def _code_of(function: Callable[..., object]) -> str:
    if not function.__module__.startswith("helpers."):
        raise TypeError(f"{function.__name__} must live in the helpers package, where changes to it can be seen.")
    return code_digest(f"import {function.__module__}")


def _identity(value: Any) -> object:
    """Return what decides an argument's effect. Equal tensors and strings do not always pickle to the same bytes."""
    if hasattr(value, "state_dict"):
        return repr(value), [
            joblib.hash(tensor.float().cpu().contiguous().numpy()) for tensor in value.state_dict().values()
        ]
    if isinstance(value, Regions):
        return repr({name: outline.wkb for name, outline in value.outlines.items()})
    return [joblib.hash(_identity(item)) for item in value] if isinstance(value, list | tuple) else value
