"""Checking a cohort of volumes from its table and its files' headers, without reading any voxels."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from helpers.errors import SlideError
from helpers.volumes.outcomes import N_FOLDS, smallest_group
from helpers.volumes.reader import Volume
from helpers.volumes.stored import NeedsColumn

if TYPE_CHECKING:
    from helpers.study.cohorts import Loaded


def volume_facts(row: pd.Series) -> dict[str, Any]:
    """Return the arguments that open a row's `Volume`."""
    voxel, axes, dataset = (None if pd.isna(row[name]) else row[name] for name in ("voxel_um", "axes", "dataset"))
    stored_um = voxel and tuple(map(float, voxel.split(",")))
    return {"path": row["path"], "stored_um": stored_um, "axes": axes, "dataset": dataset}


def check_volumes(cohort: "Loaded", table: Path) -> None:
    """Add to the cohort's problems, unreadable volumes and notes."""
    assert cohort.rows is not None
    opened = []
    for number, row in cohort.rows.iterrows():
        where = f"{table}, row {number}: volume '{row['sample_id']}'"
        if pd.isna(row["time"]) != pd.isna(row["event"]):
            cohort.problems.append(
                f"{where}: time and event go together. Give event as 1 if it happened at that time and as 0 if the "
                "case was last seen then, or leave both empty."
            )
        if not row["path"]:
            continue
        try:
            with Volume(**volume_facts(row)) as volume:
                opened.append((where, row["modality"] or "", volume.stored_um is not None, volume.n_channels))
        except NeedsColumn as error:
            cohort.problems.append(f"{where}: {error}")
            continue
        except SlideError as error:
            cohort.unreadable.append(f"{where}: {error}")
            continue
        if pd.notna(row["target_plane"]) and row["target_plane"] > volume.shape[0]:
            cohort.problems.append(f"{where}: target_plane is beyond its {volume.shape[0]} planes. Correct it.")
    for _, alike in pd.DataFrame(opened, columns=["where", "modality", "sized", "channels"]).groupby("modality"):
        if not alike["sized"].any():
            cohort.notes.append("No voxel size is known, so all are taken to be the same. If not, fill in voxel_um.")
        else:
            cohort.problems += [
                f"{where}: its file states no voxel size, so it cannot be compared with the others. Fill in voxel_um."
                for where in alike.loc[~alike["sized"], "where"]
            ]
        usual = alike["channels"].mode()[0]
        cohort.problems += [
            f"{where}: it has {n} channels where others have {usual}. Export it alike, or change its modality."
            for where, n in alike.loc[alike["channels"] != usual, ["where", "channels"]].to_numpy()
        ]


def volume_needs(rows: pd.DataFrame) -> dict[str, str]:
    """Return each analysis of volumes with what it still needs: nothing, if it can run."""
    labelled, timed = (smallest_group(rows, outcome) >= N_FOLDS for outcome in ("label", "time"))
    return {
        "tissue and patches": "",
        "classifying volumes": f"give label 0 to {N_FOLDS} cases and label 1 to {N_FOLDS}" * (not labelled),
        "survival curves": f"fill in time and event, with {N_FOLDS} events or more" * (not timed),
        "targeted planes": "fill in target_plane for every volume" * bool(rows["target_plane"].isna().any()),
        "transfer between modalities": "add volumes of a second modality" * (rows["modality"].nunique() < 2),
    }
