"""Checking a cohort of volumes from its table and its files' headers, and a few voxels to rule out a copy."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from helpers.errors import SlideError
from helpers.files import files_under
from helpers.study.copies import WINDOW_PX, Image, copy_problems, spread
from helpers.study.scan_batches import size_labels
from helpers.volumes.outcomes import N_FOLDS, learnable, modalities
from helpers.volumes.reader import Volume
from helpers.volumes.stored import NeedsColumn

if TYPE_CHECKING:
    from helpers.study.cohorts import Loaded


def volume_facts(row: pd.Series) -> dict[str, Any]:
    """Return the arguments that open a row's `Volume`."""
    voxel, axes, dataset = (None if pd.isna(row[name]) else row[name] for name in ("voxel_um", "axes", "dataset"))
    stored_um = voxel and tuple(map(float, voxel.split(",")))
    return {"path": row["path"], "stored_um": stored_um, "axes": axes, "dataset": dataset}


def check_volumes(cohort: "Loaded", table: Path, cache: Path | None) -> None:
    """Add to the cohort's problems, unreadable volumes and notes."""
    assert cohort.rows is not None
    opened, images, voxels_um = [], [], {}
    has_modalities = cohort.rows["modality"].notna().any()
    for number, row in cohort.rows.iterrows():
        where = f"{table}, row {number}: volume '{row['sample_id']}'"
        if pd.isna(row["time"]) != pd.isna(row["event"]):
            cohort.problems.append(
                f"{where}: time and event go together. Give event as 1 if it happened at that time and as 0 if the "
                "case was last seen then, or leave both empty."
            )
        if pd.isna(row["modality"]) and has_modalities:
            cohort.problems.append(f"{where}: modality is empty, though other rows have one. Fill it in.")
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
        files, windows = files_under(Path(row["path"])), partial(_windows, volume_facts(row))
        part = f"{row['dataset']} {row['axes']}"
        images.append(Image(where, number, row["case_id"], volume.stored_shape, files, windows, part))
        voxels_um[number] = np.cbrt(np.prod(volume.stored_um or np.nan))
        if pd.notna(row["target_plane"]) and row["target_plane"] > volume.shape[0]:
            cohort.problems.append(f"{where}: target_plane is beyond its {volume.shape[0]} planes. Correct it.")
    cohort.problems += copy_problems(images, cache)
    cohort.rows["scan_pixel_size"] = size_labels(pd.Series(voxels_um, dtype=float))
    for modality, alike in pd.DataFrame(opened, columns=["where", "modality", "sized", "channels"]).groupby("modality"):
        if not alike["sized"].any():
            of = f" for {modality}" * bool(modality)
            cohort.notes.append(f"No voxel size is known{of}, so all are taken to be equal. If not, fill in voxel_um.")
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


def _windows(facts: dict[str, Any], grid: int) -> Iterator[np.ndarray]:
    with Volume(**facts) as volume:
        depth, rows, columns = volume.shape
        for plane in spread(depth, grid, side=1):
            for top in spread(rows, min(grid, 4)):
                for left in spread(columns, min(grid, 4)):
                    yield volume.read((plane, top, left), (1, WINDOW_PX, WINDOW_PX)).astype(np.float32)


def read_again(row: pd.Series, window: list[Any]) -> None:
    """Repeat the read that a `SlideError` came from."""
    with Volume(**volume_facts(row)) as volume:
        if window:
            volume.read(*window)


def volume_needs(rows: pd.DataFrame) -> dict[str, str]:
    """Return each analysis of volumes with what it still needs: nothing, if it can run."""
    first, *others = modalities(rows).values()
    outcomes = learnable(first)
    transfer = outcomes and any(outcomes[0] in learnable(other) for other in others)
    return {
        "tissue and patches": "",
        "classifying volumes": f"give each label to {N_FOLDS} cases of one modality" * ("label" not in outcomes),
        "survival curves": f"fill in time and event, with {N_FOLDS} events at more than one time"
        * ("time" not in outcomes),
        "targeted planes": "fill in target_plane for every volume" * bool(first["target_plane"].isna().any()),
        "transfer between modalities": "add a second modality with as many outcomes, and voxel sizes" * (not transfer),
    }
