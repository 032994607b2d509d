"""Donors counted by each level of each feature, beside the rankers' published scores."""

from helpers.study.cohorts.cells import Column, Number
from helpers.study.cohorts.kind import COUNT, YES_NO, Kind
from helpers.study.cohorts.tables import Layout
from helpers.vocabulary import RANKERS

COLUMNS = (
    dict.fromkeys(("feature", "level"), Column("id", required=True))
    | {"dementia": COUNT, "no_dementia": COUNT, "as_scored": YES_NO}
    | dict.fromkeys(RANKERS, Column("number", Number(-1), required=True))
)

KIND = Kind(Layout(COLUMNS, key=("feature", "level")), lambda table: {"recomputing the rankers' scores": ""})
