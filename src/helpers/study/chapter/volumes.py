"""The volumes of one modality, each opened at the voxel size that they share."""

import json
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from helpers.errors import InputError, VolumeError
from helpers.study.chapter.image_set import ImageSet
from helpers.study.chapter.run import Chapter
from helpers.study.cohorts.kinds.volumes import volume_facts
from helpers.volumes.outcomes import modalities
from helpers.volumes.reader import Volume
from helpers.volumes.sampling import Sampling
from helpers.volumes.survey import Specimen, survey_volume

SAMPLING_FILE = "sampling.json"  # of volume_patches: each modality's `Sampling`


class VolumeSet(ImageSet):
    """`open` and the functions given to `map` get a `Specimen`."""

    def __init__(self, run: Chapter, rows: pd.DataFrame, sampling: Sampling) -> None:
        def facts(row: pd.Series) -> dict[str, Any]:
            return volume_facts(row) | {"at_um": sampling.voxel_um, "channels": sampling.channels}

        self.sampling, self.modality = sampling, rows["modality"].fillna("not stated").iloc[0]
        attach = partial(Specimen, sampling=sampling)
        super().__init__(
            run, rows, noun="volume", facts=facts, opener=Volume, attach=attach, survey=survey_volume, sampling=sampling
        )


def read_headers(run: Chapter, *, need_sizes: bool) -> dict[str, Volume]:
    """Return each volume, closed again, for its shape and voxel size. One that does not open is excluded."""
    headers = {}
    for _, row in run.table.iterrows():
        try:
            with Volume(**volume_facts(row)) as volume:
                headers[row["sample_id"]] = volume
        except VolumeError as error:
            run.exclude(row["sample_id"], error)
    if need_sizes and not all(header.stored_um for header in headers.values()):
        raise InputError("The parameter voxel_um resamples volumes of known size. State it in the voxel_um column.")
    return headers


def save_samplings(run: Chapter, samplings: dict[str, Sampling]) -> None:
    """Record how each modality is cut up, for `open_modality` in later chapters."""
    (run.folder / SAMPLING_FILE).write_text(json.dumps({name: one.model_dump() for name, one in samplings.items()}))


def sampled_alike(run: Chapter, sets: dict[str, VolumeSet]) -> dict[str, VolumeSet]:
    """Return modalities at the coarsest of their voxel sizes, with one channel, in cuboids that fit every volume."""
    voxels_um = {name: np.array(one.sampling.voxel_um) for name, one in sets.items()}
    coarsest = sets[max(sets, key=lambda name: voxels_um[name].prod())].sampling
    voxel = np.max(list(voxels_um.values()), axis=0)
    shapes = [survey.shape * voxels_um[name] // voxel for name, one in sets.items() for survey in one.surveys.values()]
    patch = np.minimum(coarsest.patch, np.min(shapes, axis=0).clip(1)).astype(int)
    changes = {
        "voxel_um": tuple(voxel.tolist()),
        "patch": tuple(patch.tolist()),
        "channels": coarsest.channels[:1] or (1,),
    }
    return {name: VolumeSet(run, one.table, coarsest.model_copy(update=changes)) for name, one in sets.items()}


def open_modality(run: Chapter, modality: str | None = None) -> VolumeSet:
    """Return the volumes of a modality, by default the first, cut up as `volume_patches` settled."""
    samplings = json.loads((run.earlier("volume_patches") / SAMPLING_FILE).read_bytes())
    parts = modalities(run.table)
    modality = next(iter(parts)) if modality is None else modality
    return VolumeSet(run, parts[modality], Sampling(**samplings[modality]))
