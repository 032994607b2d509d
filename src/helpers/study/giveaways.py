"""Columns of a `donors` table that must not be features, because they name the donor or restate the outcome."""

import re
import warnings

import pandas as pd

from helpers.study.named_columns import words_of

GIVES_AWAY = 0.9  # balanced accuracy from one column; no single lesion comes near it
_BY_NAME = {
    "a cognitive score": r"\w*mmse\w*|moca|casi|cdr\w*|adas\w*|ace (r|iii|3)|faq|iqcode|camcog|tics|gds|drs|cog|cogn\w*"
    r"|mini mental|memory|recall|fluency|naming|word list|executive|neuropsych\w*|i?adls?|agecat|3 ?ms",
    "a diagnosis, or part of one": r"diagnos\w*|diag|\w*dx|dsm\w*|nincds|icd|clinical|\w*dement\w*|mci|onset|symptoms?"
    r"|cause of death|disease duration|outcome|donepezil|memantine|cholinesterase",
    "an identifier or a date": r"ids?|(proj|subject|donor|sample|case|patient|u|uu)id|identifier|name|barcode|mrn"
    r"|accession|unnamed|date|dob|dod|born|died|batch|control set"
    r"|(case|donor|brain|autopsy|record|row|study) (no|nr|num|number)"
    r"|^(index|row|no|number|donor|case|subject|patient|sample)$",
}
_STAGING = re.compile(r"\b(braak|thal|cerad|brain ?net|reagan|adnc)")


def reason_by_name(name: str) -> str:
    """Return why a column of this name is left out, or nothing."""
    words = words_of(name)
    spellings = f"{words}\n{' '.join(re.findall(r'[a-z]+', name.casefold()))}"  # `MoCA` as well as `lastMMSE`
    return next((why for why, names in _BY_NAME.items() if re.search(rf"\b({names})\b", spellings, re.M)), "")


def reason_by_values(name: str, columns: pd.DataFrame, dementia: pd.Series) -> str:
    """Return why a column is left out for what it holds, or nothing. Categories come as several 0/1 `columns`.

    It gives the outcome away if one cut, its categories, or merely being filled in sorts nearly all donors rightly.
    The neuropathological stages are what the study is about, so they stay however well they do.
    """
    if columns.nunique().max() < 2:
        return "the same for every donor" if columns.notna().any(axis=None) else "empty"
    if _STAGING.search(words_of(name)):
        return ""
    values = columns.iloc[:, 0]
    if columns.shape[1] > 1:
        category = pd.Series(columns.to_numpy().argmax(axis=1), columns.index).where(values.notna())
        values = dementia.groupby(category).transform("mean").reindex(columns.index)
    if _separates(values, dementia) or _separates(values.isna().astype(float), dementia):
        return "gives the outcome away"
    return ""


def _separates(values: pd.Series, dementia: pd.Series) -> bool:
    """Whether one cut nearly sorts the outcomes, and not by luck. Kolmogorov's D is 2 × its balanced accuracy − 1."""
    from scipy.stats import ks_2samp

    groups = [values[dementia == outcome].dropna() for outcome in (0, 1)]
    if min(map(len, groups)) < 5 or values.nunique() < 2:
        return False
    with warnings.catch_warnings(action="ignore"):  # it says so when it falls back on an approximate p
        test = ks_2samp(*groups)
    is_copy = test.statistic == 1 and values.nunique() == 2
    return bool(is_copy or (test.statistic >= 2 * GIVES_AWAY - 1 and test.pvalue < 0.001))
