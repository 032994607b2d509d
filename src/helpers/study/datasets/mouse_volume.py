"""One real volume: twelve planes of mouse brain, as a folder of slices."""

import shutil

import pandas as pd

from helpers.study.cache import atomic
from helpers.study.sources import Fetch


def table(fetch: Fetch) -> pd.DataFrame:
    """The slices are copied into one folder, since some may come from the mirror and some be downloaded."""
    slices = [fetch("mouse_volume", name) for name in fetch.files("mouse_volume")]
    folder = fetch.cache / "mouse_volume"
    for file in slices:
        if not (folder / file.name).exists():
            with atomic(folder / file.name) as scratch:
                shutil.copyfile(file, scratch)
    return pd.DataFrame({"sample_id": ["mouse"], "path": [folder], "voxel_um": ["5,2,2"]})
