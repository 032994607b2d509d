"""The volumes of one modality, each opened at the voxel size that they share."""

import json
from functools import partial
from typing import Any

import pandas as pd

from helpers.study.chapter import Chapter
from helpers.study.specimen_set import SpecimenSet
from helpers.study.volume_check import volume_facts
from helpers.volumes.outcomes import modalities
from helpers.volumes.reader import Volume
from helpers.volumes.sampling import Sampling
from helpers.volumes.survey import Specimen, survey

SAMPLING_FILE = "sampling.json"  # of volume_patches: each modality's `Sampling`


class VolumeSet(SpecimenSet):
    """`open` and the functions given to `map` get a `Specimen`."""

    def __init__(self, run: Chapter, rows: pd.DataFrame, sampling: Sampling) -> None:
        def facts(row: pd.Series) -> dict[str, Any]:
            return volume_facts(row) | {"at_um": sampling.voxel_um, "channels": sampling.channels}

        self.sampling, self.modality = sampling, rows["modality"].fillna("not stated").iloc[0]
        attach = partial(Specimen, sampling=sampling)
        super().__init__(
            run, rows, noun="volume", facts=facts, opener=Volume, attach=attach, survey=survey, sampling=sampling
        )


def open_modality(run: Chapter, modality: str | None = None) -> VolumeSet:
    """Return the volumes of a modality, by default the first, cut up as `volume_patches` settled."""
    samplings = json.loads((run.earlier("volume_patches") / SAMPLING_FILE).read_bytes())
    parts = modalities(run.table)
    modality = next(iter(parts)) if modality is None else modality
    return VolumeSet(run, parts[modality], Sampling(**samplings[modality]))
