"""The kinds of cohort, their columns, and how one cell of each column is read."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

from helpers.vocabulary import BATCH_COLUMNS, CERAD_LEVELS, PLAQUE_KINDS, RANKERS, REAGAN_LEVELS, region_named

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "-", "–", "?", "unknown"}


def plain_name(name: str) -> str:
    """Return a column or key name without the differences that people do not mean: `Slide ID` is `slide_id`."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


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
            raise ValueError(f"is not a {'whole ' * self.whole}number {span}{self.unit}. Correct it.")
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


def _region(text: str) -> str:
    region = region_named(text)
    if region in (None, "exclude"):
        raise ValueError("is not a region. Use tissue, cortex or white_matter.")
    return str(region)


def _split(text: str) -> str:
    if text.casefold() not in ("train", "test"):
        raise ValueError("is not a split. Use train or test.")
    return text.casefold()


def _plaque_kind(text: str) -> str:
    if text.casefold() not in PLAQUE_KINDS:
        raise ValueError(f"is not a kind of plaque. Use {', '.join(PLAQUE_KINDS)}.")
    return text.casefold()


def _dementia(text: str) -> float:
    words = plain_name(text)
    if re.fullmatch(r"1([.,]0+)?|y(es)?|true|present|dement(ia|ed)", words):
        return 1.0
    if re.fullmatch(r"0([.,]0+)?|no?|false|absent|none|control|(no|non|not|without)_?dement(ia|ed)", words):
        return 0.0
    raise ValueError("is neither yes nor no. Use yes or 1 for dementia and no or 0 for none, or leave it empty.")


def _voxel(text: str) -> str:
    """Read one size, or three in the order z, y, x, and return all three as `z,y,x`."""
    bare = re.sub(r"[()\[\]]|[µμu]m", "", text).strip()
    parts = re.split(r"\s*[x×*;/|]\s*|,?\s+", bare)
    if len(parts) == 1 and bare.count(",") == 2:
        parts = bare.split(",")
    try:
        sizes = [Number(0.01, 1000)(part, decimal="," if "," in part else ".") for part in parts]
    except ValueError:
        sizes = []
    if len(sizes) not in (1, 3):
        raise ValueError("is not a voxel size. Give one number in µm, or three as z,y,x, each from 0.01 to 1000.")
    return ",".join(map(repr, sizes * (3 // len(sizes))))


def _axes(text: str) -> str:
    if sorted(text.upper()) not in (list("XYZ"), list("CXYZ")):
        raise ValueError("is not an order of axes. Use Z, Y, X and perhaps C once each, as in ZYX or ZCYX.")
    return text.upper()


@dataclass(frozen=True)
class Column:
    """`role` is `id` (kept as typed), `label` (letter case is ignored), `file`, `choice` or `number`."""

    role: str
    read: Callable[[str], object] = str
    required: bool = False
    may_be_blank: bool = False  # a required column whose cells can be empty
    may_be_folder: bool = False  # for a `file`


@dataclass(frozen=True)
class Kind:
    columns: dict[str, Column]
    key: tuple[str, ...] = ("slide_id",)  # no two rows may share these
    of_case: tuple[str, ...] = ("diagnosis",)  # columns on which the rows of one case must agree
    most: tuple[int, int] | None = None  # rows and columns, for a kind whose other columns are named by the user
    protein: str = ""  # that its paper stained. A cohort of such a kind is divided by brain region and antibody

    @property
    def has_slides(self) -> bool:
        return "regions" in self.columns


_SLIDE_ID = {"slide_id": Column("id", required=True)}
_FILES = {
    "path": Column("file", required=True),
    "mpp": Column("number", Number(0.05, 10, unit=" (µm per pixel)")),
    "regions": Column("file"),
}
_DESCRIPTIVE = {"case_id": Column("id")} | dict.fromkeys(
    ("diagnosis", "brain_region", "antibody", "batch"), Column("label")
)
_SCANNING = dict.fromkeys(BATCH_COLUMNS, Column("label"))  # so that a table made from slides keeps its batches
_AMYLOID_GRADES = {
    f"cerad_{kind}": Column("number", grade(CERAD_LEVELS, absent=0, mild=1, severe=3)) for kind in PLAQUE_KINDS
}
_AMYLOID = _AMYLOID_GRADES | {"reagan": Column("number", grade(REAGAN_LEVELS, none=0)), "site": Column("label")}
_REGION = {"region": Column("choice", _region, required=True)}
_AREA = {"area_mm2": Column("number", Number())}
_BURDEN = Column("number", Number(0, 1, unit=" (a fraction, not a percentage)"), required=True, may_be_blank=True)
_YES_NO = Column("number", grade(("no", "yes"), false=0, true=1, n=0, y=1))
_VOLUMES = {
    "sample_id": Column("id", required=True),
    "path": Column("file", required=True, may_be_folder=True),
    "case_id": Column("id"),
    "voxel_um": Column("choice", _voxel),
    "axes": Column("choice", _axes),
    "dataset": Column("choice"),
    "target_plane": Column("number", Number(1, whole=True)),
    "label": Column("number", grade(("low", "high"), no=0, yes=1, false=0, true=1)),
    "time": Column("number", Number()),
    "event": _YES_NO,
    "modality": Column("label"),
    "batch": Column("label"),
}
_CASE_ID = {"case_id": Column("id", required=True)}
_COUNT = Column("number", Number(whole=True), required=True)
_FEATURE_COUNTS = (
    dict.fromkeys(("feature", "level"), Column("id", required=True))
    | {"dementia": _COUNT, "no_dementia": _COUNT, "as_scored": _YES_NO}
    | dict.fromkeys(RANKERS, Column("number", Number(-1), required=True))
)

KINDS = {
    "tau_scores": Kind(
        _CASE_ID | {"diagnosis": Column("label"), "batch": Column("label")}, key=("case_id",), most=(20_000, 500)
    ),
    "donors": Kind(
        _CASE_ID | {"dementia": Column("number", _dementia, required=True, may_be_blank=True)},
        key=("case_id",),
        most=(5_000, 1_000),
    ),
    "feature_counts": Kind(_FEATURE_COUNTS, key=("feature", "level")),
    "volumes": Kind(_VOLUMES, key=("sample_id",), of_case=("label", "time", "event")),
    "tau_slides": Kind(
        _SLIDE_ID | _FILES | _DESCRIPTIVE | {"dab_threshold": Column("number", Number(0.02, 2))}, protein="tau"
    ),
    "amyloid_slides": Kind(
        _SLIDE_ID | _FILES | _DESCRIPTIVE | _AMYLOID | {"boxes": Column("file")}, protein="amyloid-β"
    ),
    "amyloid_tiles": Kind(
        _SLIDE_ID
        | {"path": _FILES["path"], "boxes": Column("file", required=True), "mpp": _FILES["mpp"]}
        | {"site": Column("label"), "split": Column("choice", _split)}
        | _DESCRIPTIVE,
        key=("slide_id", "path"),
    ),
    "tau_burdens": Kind(
        _SLIDE_ID | _REGION | {"burden": _BURDEN} | _AREA | _DESCRIPTIVE | _SCANNING,
        key=("slide_id", "region"),
        protein="tau",
    ),
    "amyloid_counts": Kind(
        _SLIDE_ID
        | _REGION
        | {
            "kind": Column("choice", _plaque_kind, required=True),
            "count": Column("number", Number(whole=True), required=True),
            "area_mm2": Column("number", Number(1e-6), required=True),
            "per_mm2": Column("number", Number()),
            "score": Column("number", Number()),
        }
        | _DESCRIPTIVE
        | _SCANNING
        | _AMYLOID,
        key=("slide_id", "region", "kind"),
        protein="amyloid-β",
    ),
}
