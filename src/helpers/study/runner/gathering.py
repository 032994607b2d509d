"""A chapter's tables for a whole cohort, gathered from its strata into the folder that an undivided cohort has."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from helpers.study.cohorts.sheets import as_text_cell
from helpers.study.cohorts.strata import COLUMNS
from helpers.study.output import Output, write_stamp
from helpers.study.runner.planning import Page


@dataclass
class Gathering:
    folder: Path
    pages: list[Page]

    @property
    def rests_on(self) -> dict[str, str]:
        finished = [page.key for page in self.pages if page.is_finished]
        return {"the results of a brain region or antibody": " ".join(finished)}


def gatherings(pages: list[Page]) -> list[Gathering]:
    by_folder: dict[Path, list[Page]] = {}
    for page in pages:
        if page.stratum.name:
            by_folder.setdefault(page.folder.parents[1] / page.notebook.name, []).append(page)
    return [Gathering(folder, own) for folder, own in by_folder.items()]


def gather(gathering: Gathering, output: Output) -> None:
    """Stack the tables, with each row's brain region and antibody, and copy each slide's GeoJSON files."""
    finished = [page for page in gathering.pages if page.is_finished]
    if not finished:
        return
    made = output.work / ".gathered"
    made.mkdir()
    tables: dict[str, list[Page]] = {}
    for page in finished:
        for name in page.stamp.files:
            if name.endswith(".geojson"):
                copy = made / name
                if copy.exists():  # two ids that differ in letter case, on a disk that ignores it
                    copy = copy.with_stem(f"{copy.stem}~{page.stratum.folder}")
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(page.folder / name, copy)
            elif name.endswith((".csv", ".parquet")) and "/" not in name:
                tables.setdefault(name, []).append(page)
    for name, pages in tables.items():
        stack = _stack_csv if name.endswith(".csv") else _stack_parquet
        stack(pages, name, made / name)
    write_stamp(made, rests_on=gathering.rests_on, place="/".join(gathering.folder.parts[-2:]))
    output.replace(gathering.folder, made)


def _stack_csv(pages: list[Page], name: str, target: Path) -> None:
    """Every cell is carried over as the text that it was."""
    parts = []
    for page in pages:
        if (page.folder / name).stat().st_size > 1:  # a table with no columns is one empty line
            part = pd.read_csv(page.folder / name, dtype=str, keep_default_na=False)
            parts.append(part.assign(**{column: as_text_cell(getattr(page.stratum, column)) for column in COLUMNS}))
    if parts:
        pd.concat(parts).to_csv(target, index=False, lineterminator="\n")


def _stack_parquet(pages: list[Page], name: str, target: Path) -> None:
    """A batch at a time, since there may be millions of rows."""
    import pyarrow as pa
    import pyarrow.dataset
    import pyarrow.parquet as pq

    schema = pa.unify_schemas([pq.read_schema(page.folder / name) for page in pages], promote_options="permissive")
    added = [column for column in COLUMNS if column not in schema.names]
    with pq.ParquetWriter(target, pa.schema([*schema, *((column, pa.string()) for column in added)])) as writer:
        for page in pages:
            for batch in pyarrow.dataset.dataset(page.folder / name, schema).to_batches():
                for column in added:
                    value = pa.scalar(getattr(page.stratum, column), pa.string())
                    batch = batch.append_column(column, pa.repeat(value, len(batch)))
                writer.write_batch(batch)
