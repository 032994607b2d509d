"""How one cell of a column is read."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "-", "–", "?", "unknown"}


@dataclass(frozen=True)
class Number:
    """Reads a number in a range, with a decimal point or comma, or thousands separators."""

    low: float = 0
    high: float = math.inf
    whole: bool = False
    unit: str = ""

    def __call__(self, text: str, decimal: str | None = None) -> float:
        """`decimal` is the mark that the rest of the table uses, if it shows one."""
        digits, scale = (text[:-1], 0.01) if text.endswith("%") and self.high == 1 else (text, 1)
        readings = {mark: value * scale for mark in ".," if (value := _number(digits, mark)) is not None}
        fitting = {
            mark: value
            for mark, value in readings.items()
            if self.low <= value <= self.high and (not self.whole or value.is_integer())
        }
        if not fitting:
            span = f"from {self.low:g} to {self.high:g}" if self.high < math.inf else f"of {self.low:g} or more"
            what = "whole number" if self.whole else "number"
            raise ValueError(f"is not a {what} {span}{self.unit}. Correct it.")
        if len(set(fitting.values())) == 1:
            return next(iter(fitting.values()))
        if decimal is None and ("," in text or self.whole):
            raise ValueError(f"could be {fitting['.']:g} or {fitting[',']:g}. Write it with no thousands separator.")
        return fitting[decimal or "."]


def _number(text: str, decimal: str) -> float | None:
    group = r"[, '’]" if decimal == "." else r"[. '’]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{3}})+)"
    if not re.fullmatch(rf"[-+]?({whole}(\{decimal}\d*)?|\{decimal}\d+)([eE][-+]?\d{{1,2}})?", text):
        return None
    return float(re.sub(group, "", text).replace(",", "."))


def decimal_mark(texts: list[str]) -> str | None:
    """Return the decimal mark of a table's numbers, or None if they show neither or both."""
    shown = {
        mark
        for text in texts
        for mark, other in (".,", ",.")
        if mark in text and _number(text, mark) is not None and _number(text, other) is None
    }
    return shown.pop() if len(shown) == 1 else None


def grade(levels: tuple[str, ...], **synonyms: int) -> Callable[[str], float]:
    """Return a reader of an ordinal score, given as its number or its word."""
    words = {level: rank for rank, level in enumerate(levels)} | synonyms
    words |= {f"{rank}{tail}": rank for rank in range(len(levels)) for tail in ("", ".0", ",0", ".00", ",00")}

    def read(text: str) -> float:
        if text.casefold() not in words:
            raise ValueError(f"is not a grade. Use 0 to {len(levels) - 1}, or {', '.join(levels)}.")
        return float(words[text.casefold()])

    return read


def one_of(what: str, choices: tuple[str, ...]) -> Callable[[str], str]:
    """Return a reader of a word from a list, in any letter case."""

    def read(text: str) -> str:
        if text.casefold() not in choices:
            raise ValueError(f"is not {what}. Use {', '.join(choices[:-1])} or {choices[-1]}.")
        return text.casefold()

    return read


@dataclass(frozen=True)
class Column:
    """`role` is `id` (kept as typed), `label` (letter case is ignored), `file`, `choice` or `number`."""

    role: str
    read: Callable[[str], object] = str
    required: bool = False
    may_be_blank: bool = False  # a required column whose cells can be empty
    may_be_folder: bool = False  # for a `file`
