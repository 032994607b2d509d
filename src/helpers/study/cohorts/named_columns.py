"""What the two kinds of table whose columns the user names have in common."""

import re

import pandas as pd

from helpers.errors import InputError, suggest
from helpers.study.cohorts.cells import MISSING
from helpers.study.cohorts.tables import CheckedTable
from helpers.vocabulary import plain_name

NOT_RECORDED = MISSING | {".", "—", "nd", "n.d.", "n.a.", "missing", "unavailable"}
NOT_RECORDED |= {f"not {what}" for what in ("assessed", "available", "done", "known", "recorded", "scored")}


def words_of(name: str) -> str:
    """Return a column's name as lower-case words: `LastMMSEScore_2` is `last mmse score 2`."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})|(?<=[A-Za-z])(?=\d)", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def tidy(cells: pd.Series) -> pd.Series:
    """Return cells with their spacing and look-alike characters made plain."""
    return cells.str.normalize("NFKC").str.replace("−", "-").str.split().str.join(" ")


def find_listed(checked: CheckedTable, key: str, listed: list[str]) -> list[str]:
    """Return the table's names for the columns that a manifest key lists, or raise `InputError`."""
    names = {plain_name(name): name for name in checked.others}
    if unknown := [name for name in listed if plain_name(name) not in names]:
        raise InputError(
            *checked.problems,
            *(
                f"{checked.file}: '{key}' lists '{name}', which is no feature column. {suggest(name, names)}"
                for name in unknown
            ),
        )
    return list(dict.fromkeys(names[plain_name(name)] for name in listed))


def refuse_repeats(checked: CheckedTable, used: list[str]) -> None:
    """Raise `InputError` if a column that is to be used shares its name with another."""
    names = [plain_name(name) for name in (*checked.rows, *checked.others)]
    if repeated := {plain_name(name): name for name in used if names.count(plain_name(name)) > 1}:
        raise InputError(
            *checked.problems,
            *(f"{checked.file}: two columns are called '{name}'. Rename or remove one." for name in repeated.values()),
        )


def add_faults(checked: CheckedTable, name: str, cells: pd.Series, faults: dict[str, str]) -> None:
    """Add a problem for each cell whose text is among `faults`, which says what is wrong with it."""
    for row, text in cells[cells.isin(faults)].items():
        checked.problems.append(f"{checked.file}, row {row}: {name} '{text}' {faults[text]}")
