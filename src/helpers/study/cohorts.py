"""From a manifest's entry to a checked table, whether its rows come from a file, a public source or a simulator."""

import importlib
import pkgutil
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import pandas as pd
from pydantic import ValidationError

from helpers.errors import InputError, SlideError, Unavailable, suggest
from helpers.files import atomic, content_digest, digest, file_digest
from helpers.study.cache import cached_folder, register
from helpers.study.code_digests import code_digest
from helpers.study.feature_columns import add_features
from helpers.study.kinds import KINDS
from helpers.study.manifest import Cohort
from helpers.study.score_columns import add_scores
from helpers.study.sheets import read_sheet
from helpers.study.sources import Fetch
from helpers.study.study import Study
from helpers.study.tables import check_table


@dataclass
class Loaded:
    """A cohort as found. `rows` is None if it is `missing` or could not be read at all."""

    name: str
    spec: Cohort
    rows: pd.DataFrame | None = None
    problems: list[str] = field(default_factory=list)  # these stop a run
    unreadable: list[str] = field(default_factory=list)  # slides that a run will exclude
    notes: list[str] = field(default_factory=list)
    missing: str = ""
    credits: list[str] = field(default_factory=list)
    checksums: dict[str, str] = field(default_factory=dict)
    outlined: dict[str, set[str]] = field(default_factory=dict)  # the regions drawn on each slide
    region_outlines: set[str] = field(default_factory=set)  # the slides with outlines of any region, ours or not
    inputs: list[tuple[str, str]] = field(default_factory=list)  # the path and the fingerprint of each file
    simulation: str = ""  # a fingerprint of the simulator and its settings


MAX_STRATA = 100


def load_cohort(study: Study, name: str, *, simulate: bool = True) -> Loaded:
    """Load and check a cohort. With `simulate` off, a simulated one has only its settings checked."""
    spec = study.manifest.cohorts[name]
    cohort, kind = Loaded(name, spec), KINDS[spec.kind]
    try:
        if spec.source:
            file, cells = study.path, _from_source(study, cohort)
        elif spec.simulate is not None:
            if (written := _simulated(study, cohort, write=simulate)) is None:
                return cohort
            file, cells = written, read_sheet(written, kind.columns)
        else:
            file = study.path.parent / Path(str(spec.table).replace("\\", "/")).expanduser()
            if not file.is_file():
                raise InputError(
                    f"{study.path}: cohorts > {name} > table: {file} is not a file. Give it from the manifest's folder."
                )
            cells = read_sheet(file, [spec.columns.get(column, column) for column in kind.columns], spec.sheet)
            cohort.checksums["table"] = file_digest(file)
        checked = check_table(cells, kind, file, spec.columns)
        if spec.kind == "tau_scores":
            add_scores(checked, file, spec.features)
        if spec.kind == "donors":
            add_features(checked, file, spec.features, spec.non_standard)
    except Unavailable as error:
        cohort.missing = str(error)
        return cohort
    except InputError as error:
        cohort.problems = error.problems
        return cohort
    cohort.rows, cohort.problems = checked.rows, checked.problems
    if checked.ignored:
        remedy = "Map one with 'columns:'" + ", or list every score under 'features:'" * (spec.kind == "tau_scores")
        cohort.notes.append(f"These columns are not used: {', '.join(checked.ignored)}. {remedy}.")
    cohort.notes += checked.rows.attrs.get("notes", []) + checked.notes
    if kind.protein and (n := len(checked.rows[["brain_region", "antibody"]].drop_duplicates())) > MAX_STRATA:
        cohort.problems.append(
            f"{file}: brain_region and antibody make {n:,} sets, each of which gets its own pages, and the limit is "
            f"{MAX_STRATA}. Spell each region one way, or split the cohort."
        )
    cache = study.cache if (study.cache / "index").exists() else None  # `check` does not start one
    if kind.has_slides and spec.simulate is None:
        from helpers.study.slide_check import check_slides

        check_slides(cohort, file, cache)
    if spec.kind == "volumes" and spec.simulate is None:
        from helpers.study.volume_check import check_volumes

        check_volumes(cohort, file, cache)
    if "boxes" in kind.columns and spec.table:
        from helpers.amyloid.labels import label_problems
        from helpers.study.slide_check import check_tiles

        cohort.problems += label_problems(checked.rows, file, slides_checked=kind.has_slides)
        if not kind.has_slides:
            check_tiles(cohort, file, cache)
    return cohort


def freeze(study: Study, cohort: Loaded, rows: pd.DataFrame) -> tuple[Path, str]:
    """Write rows as the table that notebooks read, with a digest beside each file. Return it and its fingerprint."""
    rows, kind = rows.reset_index(drop=True), KINDS[cohort.spec.kind]
    files = [name for name, column in kind.columns.items() if column.role == "file"]
    for name in files:
        digests = {path: _digest_with_companions(Path(path), study.cache) for path in rows[name].dropna().unique()}
        rows[f"{name}_digest"] = rows[name].map(digests).astype(object)
        cohort.inputs += digests.items()
        cohort.checksums |= {
            f"{name} of {row_id}": digests[path]
            for row_id, path in zip(rows.iloc[:, 0], rows[name], strict=True)
            if path
        }
    content = digest(rows.to_csv(), rows.attrs)
    table = study.cache / "tables" / f"{content}.parquet"
    cohort.inputs.append((str(study.path.absolute()), content))
    if not table.exists():
        with atomic(table) as scratch:
            rows.to_parquet(scratch)
        register(study.cache, table, {}, *cohort.inputs[-1])
    return table, digest(rows.drop(columns=files).to_csv(), rows.attrs)


def _digest_with_companions(path: Path, cache: Path) -> str:
    from helpers.slides.formats import companions

    own, others = content_digest(path, cache), [file_digest(other, cache) for other in companions(path)]
    return digest(own, others) if others else own


def can_read(cohort: Loaded, row_id: str, window: list[Any]) -> bool:
    """Whether a read of a row's slide or volume, which raised a `SlideError` with this `window`, succeeds now."""
    from helpers.study import slide_check, volume_check

    assert cohort.rows is not None
    row = cohort.rows[cohort.rows.iloc[:, 0] == row_id].iloc[0]
    try:
        (volume_check if cohort.spec.kind == "volumes" else slide_check).read_again(row, window)
    except SlideError:
        return False
    return True


def _module(package: str, name: str, needs: str, where: str) -> ModuleType:
    names = [module.name for module in pkgutil.iter_modules(importlib.import_module(package).__path__)]
    if name not in names or not hasattr(module := importlib.import_module(f"{package}.{name}"), needs):
        raise InputError(f"{where}: there is no '{name}'. {suggest(name, set(names) - {name})}")
    return module


def _from_source(study: Study, cohort: Loaded) -> pd.DataFrame:
    where = f"{study.path}: cohorts > {cohort.name} > source"
    fetch = Fetch(study.manifest.sources, study.folder, study.cache)
    table = _module("helpers.study.datasets", str(cohort.spec.source), "table", where).table(fetch)
    cohort.checksums |= {"/".join(file): sha256 for file, sha256 in fetch.used.items()}
    sources = [study.manifest.sources[dataset] for dataset in dict.fromkeys(dataset for dataset, _ in fetch.used)]
    cohort.credits = [f"{source.credit} Licence: {source.licence}." for source in sources]
    return table.astype(object).where(table.notna(), "").astype(str).set_axis(range(2, len(table) + 2))


def _simulated(study: Study, cohort: Loaded, *, write: bool) -> Path | None:
    """Return the table of a simulated cohort, which is written once for its settings and code."""
    where = f"{study.path}: cohorts > {cohort.name} > simulate"
    values = dict(cohort.spec.simulate or {})
    simulator = _module("helpers.simulate", str(values.pop("simulator", cohort.spec.kind)), "write_cohort", where)
    try:
        settings = simulator.Settings(**simulator.PROFILES[study.profile] | values)
    except ValidationError as error:
        raise InputError(*(f"{where} > {'.'.join(map(str, e['loc']))}: {e['msg']}." for e in error.errors())) from error
    if not write:
        return None
    code = {simulator.__name__: code_digest(f"import {simulator.__name__}")}
    cohort.checksums["simulator"] = settings.model_dump_json()
    fill = partial(simulator.write_cohort, settings=settings)
    folder = cached_folder(study.cache, "simulated", digest(settings.model_dump()), code, fill)
    cohort.simulation = folder.name
    return folder / "table.csv"
