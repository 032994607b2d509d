"""Cases with a grade in each `<region>_<lesion>` column."""

import re

import pandas as pd

from helpers.errors import InputError
from helpers.study.cohorts.cells import Number, grade
from helpers.study.cohorts.kind import CASE_ID, LABEL, Kind, Needs, two_groups
from helpers.study.cohorts.named_columns import NOT_RECORDED, add_faults, find_listed, refuse_repeats, tidy, words_of
from helpers.study.cohorts.tables import CheckedTable, Layout
from helpers.vocabulary import MIN_TREE_CASES, TAU_GRADES

_LESION = re.compile(
    r"\b(nfts?|(neurofibrillary |pre)?tangles?|cbs?|coiled( ?bod(y|ies))?|(tau |neuropil )?threads?|nts?"
    r"|astro\w*( (plaques?|lesions?))?|tufted( astro\w*)?|ta|ap)\b"
)
_NOT_A_SCORE = re.compile(r"\b(braak|stage|total|sum|mean|notes?|comments?|type|diagnosis|dx|clinical)\b")
_PLUSES = {"+": 1, "++": 2, "+++": 3}
_read_grade = grade(TAU_GRADES, absent=0, sparse=1, frequent=3, **_PLUSES)


def _add_scores(checked: CheckedTable, features: list[str] | None) -> None:
    """Add the score columns to `checked.rows`, named in lower case with underscores, and their problems.

    Unless `features` lists them, they are those that name a region and a tau lesion, and others of the same regions.
    """
    file = checked.file
    names = _score_names(list(checked.others)) if features is None else find_listed(checked, "features", features)
    if not names:
        raise InputError(
            *checked.problems,
            f"{file}: no column holds a score. Name each as <region>_<lesion>, such as caudate_threads, where the "
            "lesion is tangles, coiled_bodies, astrocytes or threads; or list yours under 'features:' in the manifest.",
        )
    refuse_repeats(checked, names)
    cells = {name: tidy(checked.others[name]) for name in names}
    in_pluses = any(column.isin(_PLUSES).any() for column in cells.values())
    scores = {}
    for name, column in cells.items():
        values, faults = {}, {}
        for text in column.unique():
            if in_pluses and text in ("-", "–"):  # beside + and ++, a dash means none
                values[text] = 0.0
            elif text.casefold() not in NOT_RECORDED:
                try:
                    values[text] = _grade_of(text)
                except ValueError as error:
                    faults[text] = f"{error} Leave it empty if it was not scored."
        if (ours := words_of(name).replace(" ", "_")) in scores:
            checked.problems.append(f"{file}: two columns are called '{name}'. Rename or remove one.")
        scores[ours] = column.map(values).astype(float)
        add_faults(checked, name, column, faults)
    checked.rows = checked.rows.join(pd.DataFrame(scores))
    unused, checked.ignored = [name for name in checked.ignored if name not in names], []
    if unused:
        remedy = "Map one with 'columns:', or list every score under 'features:'."
        checked.notes.append(f"These columns are not used: {', '.join(unused)}. {remedy}")
    checked.rows.attrs = {"scores": list(scores), "n_unused": len(unused)}


def _grade_of(text: str) -> float:
    try:
        return Number(0, 3, whole=True)(text)
    except ValueError:
        return _read_grade(text.rstrip("."))


def _score_names(header: list[str]) -> list[str]:
    words = {name: words_of(name) for name in header if not _NOT_A_SCORE.search(words_of(name))}
    regions = {name: _LESION.sub("", text).strip() for name, text in words.items() if _LESION.search(text)}
    known = tuple(f"{region} " for region in regions.values() if region)
    return [name for name in header if name in regions or words.get(name, "").startswith(known)]


def _needs(table: CheckedTable) -> Needs:
    return {"clustering the cases": "", "the decision tree": two_groups(table.rows, "diagnosis", MIN_TREE_CASES)}


KIND = Kind(
    Layout(CASE_ID | {"diagnosis": LABEL, "batch": LABEL}, key=("case_id",), most=(20_000, 500)),
    _needs,
    guides=("own-tables",),
    read_others=_add_scores,
    manifest_keys=("features",),
)
