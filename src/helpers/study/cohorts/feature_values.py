"""One column of a `donors` table, from text to numbers: measurements, stages, graded words or categories."""

import math
import re
from dataclasses import dataclass, field

import pandas as pd

from helpers.study.cohorts.cells import Number, decimal_mark
from helpers.study.cohorts.named_columns import NOT_RECORDED
from helpers.study.cohorts.tables import one_spelling

MAX_CATEGORIES = 10
MAX_CATEGORY_WORDS = 4
_NONE = "none|absent|no|negative|not identified"
_SCALES = [  # each lists its grades from 0 up
    (_NONE, "mild|sparse|slight", "moderate", "severe|frequent|marked"),
    (f"{_NONE}|not|not ad", "low", "intermediate|medium|moderate", "high"),
    (f"{_NONE}|n|false|unchecked", "yes|y|true|present|positive|checked"),
    (f"{_NONE}|-|–", r"\+", r"\+\+", r"\+\+\+"),
]
_ROMAN = {numeral: value for value, numeral in enumerate(["0", "i", "ii", "iii", "iv", "v", "vi"])}
_SEXES = {"m": "male", "f": "female"}
_MISSING_CODES = {-999, -99, -9, 99, 999, 9999}
_ANY_NUMBER = Number(-math.inf)


@dataclass
class Reading:
    """`columns` is empty for free text. Categories give a 0/1 column each, or one between them if there are two."""

    columns: dict[str, pd.Series] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)  # what is wrong, by the text of the cell
    note: str = ""
    is_sparse_text: bool = False  # categories that under half of the donors have, as a column of notes does


def read_feature(name: str, cells: pd.Series, decimal: str | None, *, is_age: bool = False) -> Reading:
    """Read a column of tidied text. `decimal` is the mark that the whole table uses, if it shows one."""
    dashes = {"-", "–"} if cells.eq("+").any() else set()  # beside +, a dash means none
    texts = [text for text in cells.unique() if text.casefold() not in NOT_RECORDED - dashes]
    decimal = decimal_mark(texts) or decimal
    values, faults = _numbers(texts, decimal)
    ranges = {text: age for text in texts if is_age and text not in values and (age := _age_range(text)) is not None}
    values |= ranges
    words = [text for text in texts if text not in values and text not in faults]
    values |= {text: stage for text in words if (stage := _stage(text)) is not None}
    graded = max((_graded(words, scale) for scale in _SCALES), key=len)
    values |= graded
    unread = [text for text in words if text not in values]
    n_read = len(texts) - len(unread)
    if unread and n_read <= len(unread) and (n_read < 2 or cells.isin(unread).sum() > 0.2 * cells.isin(texts).sum()):
        return _categories(name, cells[cells.isin(texts)], cells.index)
    remedy = "Correct it, or leave it empty if it is unknown."
    faults |= dict.fromkeys(unread, f"is not a number or a grade like the rest of its column. {remedy}")
    faults |= _missing_codes(values)
    note = f"In {name}, a range counts as its middle, and an open one such as 90+ as its bound." if ranges else ""
    return Reading({name: cells.map(values).astype(float)}, faults, note)


def _numbers(texts: list[str], decimal: str | None) -> tuple[dict[str, float], dict[str, str]]:
    values, faults = {}, {}
    in_hundreds = any(re.fullmatch(r"[1-9]\d\d", text) for text in texts)
    for text in texts:
        try:
            values[text] = _ANY_NUMBER(text.rstrip("% "), decimal) / (100 if text.endswith("%") else 1)
        except ValueError as error:
            if str(error).startswith("could be"):
                faults[text] = str(error)
        if decimal is None and in_hundreds and re.fullmatch(r"[1-9]\.\d{3}", text):
            faults[text] = f"could be {text} or {text.replace('.', '')}. Write it with no thousands separator."
    return values, faults


def _age_range(text: str) -> float | None:
    found = re.fullmatch(r"(\d+) ?(?:-|–|to) ?(\d+)|[<>≤≥]=? ?(\d+)|(\d+) ?\+", text)
    ends = [float(end) for end in found.groups() if end] if found else []
    return sum(ends) / len(ends) if ends else None


def _stage(text: str) -> float | None:
    """Read `Braak IV`, `stage 3`, `B2` or `IV`. Two neighbouring numerals, as in `V-VI`, count as their middle."""
    bare = re.sub(r"^((braak|thal|late|nft|stage|phase|grade)[ :_-]*)+|^[abc](?=[0-3]$)", "", text.casefold())
    if re.fullmatch(r"\d", bare):
        return float(bare)
    stages = [_ROMAN.get(part, math.nan) for part in re.split(" ?[-–/] ?", bare)]
    mean = sum(stages) / len(stages)
    return None if math.isnan(mean) or len(stages) > 2 else mean


def _graded(words: list[str], scale: tuple[str, ...]) -> dict[str, float]:
    return {
        word: float(rank)
        for word in words
        for rank, level in enumerate(scale)
        if re.fullmatch(level, word.casefold().rstrip("."))
    }


def _missing_codes(values: dict[str, float]) -> dict[str, str]:
    """Find codes such as 99 or -9 that lie far outside the rest of a column."""
    rest = [value for value in values.values() if value not in _MISSING_CODES]
    if not rest or min(rest) < 0:
        return {}
    return {
        text: "lies far from the rest of its column, and looks like a code for missing. Leave the cell empty."
        for text, value in values.items()
        if value in _MISSING_CODES and (value < 0 or value > 5 * max(rest))
    }


def _categories(name: str, cells: pd.Series, index: pd.Index) -> Reading:
    if set(cells.str.casefold()) <= {*_SEXES, *_SEXES.values()}:
        cells = cells.str.casefold().replace(_SEXES)
    labels = pd.Series(one_spelling(dict(zip(cells.index, cells, strict=True)), ()))
    sizes = labels.value_counts()
    if len(sizes) > min(MAX_CATEGORIES, max(2, len(labels) // 2)):
        return Reading()
    # A category's text names its feature in the book. What few donors share, or runs long, may be a note about them.
    fewest = min(5, max(2, len(index) // 10))
    common = [label for label, n in sizes.items() if n >= fewest and _is_brief(str(label))]
    if not common:
        return Reading()
    labels = labels.where(labels.isin(common), "other")
    levels = sorted(labels.unique(), key=str.casefold)
    shown = levels[1:] if len(levels) == 2 else levels
    columns = {f"{name}: {level}": labels.eq(level).astype(float).reindex(index) for level in shown}
    return Reading(columns, is_sparse_text=len(labels) < len(index) / 2)


def _is_brief(label: str) -> bool:
    """Whether it reads as the name of a category, and not as a sentence or something with a record's number in it."""
    return len(label.split()) <= MAX_CATEGORY_WORDS and not re.search(r"\d{4}", label)
