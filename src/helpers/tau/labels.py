"""Labels for the artefact filter: from a user's table, or from a simulation's truth."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from helpers.errors import InputError
from helpers.simulate.truth import ARTEFACT, read_truth
from helpers.study.kinds import Column, Kind, Number
from helpers.study.sheets import read_sheet
from helpers.study.tables import check_table

WITHIN_PX = 6  # how near a labelled point must be to an object's centroid


def _label(text: str) -> str:
    if (label := text.casefold().replace("artifact", "artefact")) not in ("artefact", "aggregate"):
        raise ValueError("is not a label. Use artefact or aggregate, or leave it empty.")
    return label


_POSITION = Column("number", Number(), required=True)
_TABLE = Kind(
    {
        "slide_id": Column("id", required=True),
        "x_px": _POSITION,
        "y_px": _POSITION,
        "label": Column("choice", _label, required=True, may_be_blank=True),
    },
    key=("slide_id", "x_px", "y_px"),
)


def read_labels(path: Path) -> pd.DataFrame:
    """Return the labelled rows of a table of `slide_id`, `x_px`, `y_px` and `label`, indexed by row number."""
    checked = check_table(read_sheet(path, _TABLE.columns), _TABLE, path)
    if checked.problems:
        raise InputError(*checked.problems)
    return checked.rows.dropna(subset="label")


def labelled_by_user(objects: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    """Return those of one slide's objects that lie at its labelled points, with `is_artefact`."""
    distance, nearest = KDTree(objects[["x_px", "y_px"]]).query(labels[["x_px", "y_px"]].to_numpy())
    found = distance <= WITHIN_PX
    return objects.iloc[nearest[found]].assign(is_artefact=(labels["label"] == "artefact").to_numpy()[found])


def labelled_by_truth(objects: pd.DataFrame, slide: str) -> pd.DataFrame:
    """Return a simulated slide's objects with `is_artefact`: whether one was planted at the centroid."""
    planted = read_truth(slide).objects[objects["y_px"].astype(int), objects["x_px"].astype(int)]
    return objects.assign(is_artefact=np.asarray(planted == ARTEFACT))
