"""The feature columns of a `donors` table: which are used, which are kept apart, and why the others are left out."""

import re
from pathlib import Path

import pandas as pd

from helpers.errors import InputError
from helpers.study.feature_values import MAX_CATEGORIES, read_feature
from helpers.study.giveaways import is_identifier, reason_by_name, reason_by_values
from helpers.study.kinds import decimal_mark
from helpers.study.named_columns import find_listed, refuse_repeats, row_problems, tidy, words_of
from helpers.study.tables import CheckedTable

# The columns that the paper treats specially, by the words of their names.
_ROLES = {
    "age": r"(donor )?age( (at|of))?( death)?( (in )?(years|yrs|y))?|death age",
    "sex": r"sex|gender",
    "brain_weight": r"(fresh |fixed )?brain ?(weight|wt)( g| grams)?",
    "braak": r"(nft |tau )?braak( ?(nft|tau|tangle))?( ?(stage|score|sc))?",
}
_DEMOGRAPHIC = ("age", "sex", "brain_weight")


def add_features(checked: CheckedTable, file: Path, listed: list[str] | None, apart: list[str] | None) -> None:
    """Add the features to `checked.rows` as numbers, and their problems. `listed` and `apart` are the manifest's keys.

    The rows' `attrs` then hold the names of the `standard` and `non_standard` features, why each other column is
    `left_out`, the `roles` (age, Braak stage and so on) that were recognised, and `notes` for the page.
    """
    header = list(checked.others)
    asked = find_listed(checked, file, "features", listed or [])
    kept_apart = find_listed(checked, file, "non_standard", apart or [])
    roles = {role: name for role in _ROLES for name in header[::-1] if re.fullmatch(_ROLES[role], words_of(name))}
    named = {*asked, *kept_apart}
    if apart is None and listed is None:
        kept_apart = [roles[role] for role in _DEMOGRAPHIC if role in roles]
    left_out = {}
    for name in (name for name in header if name not in named):
        if why := _suspicion(name, checked.others, roles):
            left_out[name] = why
        elif listed is not None:
            left_out[name] = "not listed under features"
    wanted = [name for name in header if name not in left_out]
    refuse_repeats(checked, file, wanted)
    cells = {name: tidy(checked.others[name]) for name in wanted}
    decimal = decimal_mark([text for column in cells.values() for text in column.unique()])
    groups: dict[str, list[str]] = {"standard": [], "non_standard": []}
    columns: dict[str, pd.Series] = {}
    became, notes = {}, []
    for name, column in cells.items():
        reading = read_feature(name, column, decimal, is_age=name == roles.get("age"))
        checked.problems += row_problems(file, name, column, reading.faults)
        if not reading.columns:
            why = f"text that is not {MAX_CATEGORIES} categories or fewer, each shared by several donors"
            checked.problems += [f"{file}: '{name}' is {why}. Recode it, or take it off the list."] * (name in named)
        elif reading.is_sparse_text and name not in named:
            why = "free text"
        else:
            why = reason_by_values(name, pd.DataFrame(reading.columns), checked.rows["dementia"])
        if why and not (name in named and why == "gives the outcome away"):
            left_out[name] = why
            continue
        if why := why or _suspicion(name, checked.others, roles):
            notes.append(
                f"{name} is used because the manifest lists it, though it looks like a column to leave out: {why}."
            )
        notes += [reading.note] * bool(reading.note)
        columns |= reading.columns
        became[name] = list(reading.columns)
        groups["non_standard" if name in kept_apart else "standard"] += reading.columns
    if left_out:
        checked.notes.append(f"{_left_out(left_out)} To use one, list the features under 'features:' in the manifest.")
    if not groups["standard"]:
        remedy = "Add a column of numbers, stages or grades for each pathology."
        raise InputError(
            *checked.problems, f"{file}: no column can be a standard feature. {remedy} {' '.join(checked.notes)}"
        )
    checked.rows, checked.ignored = checked.rows.join(pd.DataFrame(columns)), []
    roles = {role: became[name][0] for role, name in roles.items() if len(became.get(name, [])) == 1}
    checked.rows.attrs = {**groups, "left_out": left_out, "roles": roles, "notes": notes}


def _suspicion(name: str, cells: pd.DataFrame, roles: dict[str, str]) -> str:
    """Return why a column should be left out whatever the outcome is, or nothing."""
    if why := reason_by_name(name):
        return why
    column = tidy(cells.iloc[:, list(cells).index(name)])
    return "numbers that look like identifiers" if name not in roles.values() and is_identifier(name, column) else ""


def _left_out(reasons: dict[str, str]) -> str:
    by_reason = {why: [name for name in reasons if reasons[name] == why] for why in reasons.values()}
    return "Left out: " + "; ".join(f"{', '.join(names)} ({why})" for why, names in by_reason.items()) + "."
