"""A cohort's table: from cells of text to checked, typed columns."""

from collections import Counter
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import partial
from pathlib import Path

import pandas as pd

from helpers.errors import InputError
from helpers.study.cohorts.cells import MISSING, Column, Number, decimal_mark
from helpers.vocabulary import PAPER_DIAGNOSES, plain_name

_SUMMARY = r"((grand |sub)?totals?|sum|mean|average|median):?"


@dataclass(frozen=True)
class Layout:
    """The columns that a table may have."""

    columns: dict[str, Column]
    key: tuple[str, ...] = ("slide_id",)  # no two rows may share these
    of_case: tuple[str, ...] = ("diagnosis",)  # columns on which the rows of one case must agree
    most: tuple[int, int] | None = None  # rows and columns, for a table whose other columns are named by the user


@dataclass
class CheckedTable:
    """`rows` has every column of the layout and is indexed by row number. A blank or faulty cell is missing."""

    file: Path
    rows: pd.DataFrame
    problems: list[str] = field(default_factory=list)  # these stop a run
    ignored: list[str] = field(default_factory=list)  # columns that no analysis reads
    others: pd.DataFrame = field(default_factory=pd.DataFrame)  # their cells, as text
    notes: list[str] = field(default_factory=list)  # for the terminal alone
    unreadable: list[str] = field(default_factory=list)  # images that a run will exclude
    outlines: dict[str, set[str]] = field(default_factory=dict)  # for each slide with any, the regions of ours drawn


def check_table(cells: pd.DataFrame, layout: Layout, file: Path, renames: dict[str, str] | None = None) -> CheckedTable:
    """Type the cells read from `file`, collecting every problem. `renames` maps our column names to the file's."""
    if layout.most and (len(cells) > layout.most[0] or cells.shape[1] > layout.most[1]):
        raise InputError(
            f"{file}: a table of this kind may hold {layout.most[0]:,} rows and {layout.most[1]:,} columns, "
            f"and this has {len(cells):,} and {cells.shape[1]:,}. Keep a part of it."
        )
    positions, problems = _find_columns(list(cells.columns), layout, renames or {})
    if cells.empty:
        problems.append(f"there are no rows under the header. Add one for each {layout.key[0].removesuffix('_id')}.")
    problems = [f"{file}: {problem}" for problem in problems]
    if cells.empty or any(column.required and name not in positions for name, column in layout.columns.items()):
        raise InputError(*problems)
    texts = {name: _normalised(cells.iloc[:, at], layout.columns[name].role) for name, at in positions.items()}
    decimal = decimal_mark([text for name in texts if layout.columns[name].role == "number" for text in texts[name]])
    rows = pd.DataFrame(index=cells.index)
    faults: list[tuple[int, str]] = []
    for name, column in layout.columns.items():
        rows[name] = _read_column(
            texts.get(name, pd.Series("", cells.index)), name, column, file.parent, decimal, faults
        )
    faults += _duplicates(rows, layout.key)
    if "case_id" in rows and "case_id" not in layout.key:
        faults += _settle_cases(rows, layout.key[0], layout.of_case)
    if "case_id" in layout.key:
        sums = rows["case_id"][rows["case_id"].astype(str).str.fullmatch(_SUMMARY, case=False)]
        faults += [
            (row, f"'{name}' looks like a summary, not a case. Remove the row.")
            for row, name in zip(sums.index, sums, strict=True)
        ]
    problems += [f"{file}, row {row}: {fault}" for row, fault in sorted(faults)]
    others = cells.iloc[:, [at for at, name in enumerate(cells.columns) if name and at not in positions.values()]]
    return CheckedTable(file, rows, problems, list(others.columns), others)


def _normalised(texts: pd.Series, role: str) -> pd.Series:
    """Give text that looks the same the same code points. A path stays exactly as it is."""
    if role == "file":
        return texts
    return texts.str.normalize("NFC" if role == "id" else "NFKC").str.replace("\xa0", " ")


def _find_columns(header: list[str], layout: Layout, renames: dict[str, str]) -> tuple[dict[str, int], list[str]]:
    names = [plain_name(name).replace("_", "") for name in header]
    wanted = {ours: plain_name(renames.get(ours, ours)).replace("_", "") for ours in layout.columns}
    spare = [name for name in names if name not in wanted.values()]
    positions, problems = {}, []
    for ours, theirs in wanted.items():
        needed = layout.columns[ours].required or ours in renames
        if names.count(theirs) > 1:
            problems.append(f"two columns are called '{renames.get(ours, ours)}'. Rename or remove one.")
        if theirs in names:
            positions[ours] = names.index(theirs)
        elif near := get_close_matches(theirs, spare, n=1, cutoff=0.6 if needed else 0.85):
            found = header[names.index(near[0])]
            problems.append(
                f"there is no column '{renames.get(ours, ours)}', but there is '{found}'. "
                f"Rename it, or add 'columns: {{{ours}: {found}}}' to the cohort in the manifest."
            )
        elif needed:
            problems.append(
                f"there is no column '{renames.get(ours, ours)}' among {', '.join(header)}. "
                f"Add it, or name yours with 'columns: {{{ours}: …}}' in the manifest."
            )
    return positions, problems


def _read_column(
    texts: pd.Series, name: str, column: Column, folder: Path, decimal: str | None, faults: list[tuple[int, str]]
) -> pd.Series:
    read = partial(column.read, decimal=decimal) if isinstance(column.read, Number) else column.read
    if column.role == "file":
        read = partial(_existing_file, folder, column.may_be_folder)
    values: dict[int, object] = {}
    for row, text in zip(texts.index, texts, strict=True):
        if not text or (column.role != "id" and text.casefold() in MISSING):
            if column.required and not column.may_be_blank:
                faults.append((row, f"{name} has no value. Fill it in, or remove the row."))
            continue
        try:
            values[row] = read(text)
        except ValueError as error:
            faults.append((row, f"{name} '{text}' {error}"))
    if column.role == "label":
        values = one_spelling(values, PAPER_DIAGNOSES if name == "diagnosis" else ())
    return pd.Series(
        [values.get(row) for row in texts.index], texts.index, float if column.role == "number" else object
    )


def _existing_file(folder: Path, may_be_folder: bool, text: str) -> str:
    path = (folder / Path(text.replace("\\", "/")).expanduser()).absolute()
    if not (path.is_file() or may_be_folder and path.is_dir()):
        what = "a file or folder" if may_be_folder else "a file"
        raise ValueError(f"is not {what}. Give its path from the table's folder, or in full.")
    return str(path)


def one_spelling(labels: dict[int, object], preferred: tuple[str, ...]) -> dict[int, object]:
    """Give labels that differ only in case, spacing or a full stop their preferred, or else commonest, spelling."""

    def folded(label: object) -> str:
        return "".join(str(label).casefold().replace("’", "'").rstrip(".").split())

    spelling: dict[str, object] = {}
    for label in (*preferred, *(label for label, _ in Counter(labels.values()).most_common())):
        spelling.setdefault(folded(label), label)
    return {row: spelling[folded(label)] for row, label in labels.items()}


def _duplicates(rows: pd.DataFrame, key: tuple[str, ...]) -> list[tuple[int, str]]:
    first: dict[tuple[str, ...], int] = {}
    faults = []
    for row, *values in rows[list(key)].dropna().itertuples():
        if (earlier := first.setdefault(tuple(values), row)) != row:
            named = ", ".join(f"{name} '{value}'" for name, value in zip(key, values, strict=True))
            faults.append((row, f"{named} is also in row {earlier}. Give each its own id, or remove one row."))
    return faults


def _settle_cases(rows: pd.DataFrame, id_column: str, of_case: tuple[str, ...]) -> list[tuple[int, str]]:
    """Fill in each row's case and what is known of it, and return the rows that contradict an earlier one."""
    faults = _share(rows, "case_id", within=id_column)
    unclear = rows[rows["case_id"].map(lambda case: case is not None and case.casefold() in MISSING)]
    if unclear[id_column].nunique() > 1:
        remedy = "Leave it empty if it is unknown, or give the case another id."
        faults += [
            (row, f"case_id '{case}' could be one case or mean unknown. {remedy}")
            for row, case in zip(unclear.index, unclear["case_id"], strict=True)
        ]
    taken = rows.loc[rows["case_id"].isna() & rows[id_column].isin(rows["case_id"].dropna()), id_column]
    faults += [
        (row, f"case_id is empty, and '{name}' is another row's case_id. Fill it in.")
        for row, name in zip(taken.index, taken, strict=True)
    ]
    rows["case_id"] = rows["case_id"].where(rows["case_id"].notna(), rows[id_column])
    first: dict[str, tuple[int, str]] = {}
    for row, case in zip(rows.index, rows["case_id"], strict=True):
        earlier, spelling = first.setdefault(str(case).casefold(), (row, case))
        if spelling != case and case != rows.at[row, id_column]:
            faults.append((row, f"case_id '{case}' is '{spelling}' in row {earlier}. Spell one case one way."))
    return faults + [fault for name in of_case for fault in _share(rows, name, within="case_id")]


def _share(rows: pd.DataFrame, name: str, *, within: str) -> list[tuple[int, str]]:
    first: dict[str, tuple[int, str]] = {}
    faults = []
    for row, group, value in rows[[within, name]].dropna().itertuples():
        earlier, known = first.setdefault(group, (row, value))
        if known != value:
            faults.append(
                (row, f"{within} '{group}' has {name} '{value}', but '{known}' in row {earlier}. Make them agree.")
            )
    shared = [first[group][1] if group in first else None for group in rows[within]]
    rows[name] = pd.Series(shared, rows.index, rows[name].dtype)
    return faults
