"""One real volume: twelve planes of mouse brain, as a folder of slices."""

import shutil
from pathlib import Path

import pandas as pd

from helpers.study.sources import Fetch


def table(fetch: Fetch) -> pd.DataFrame:
    """The slices are copied into one folder, since some may come from the mirror and some be downloaded."""
    slices = [fetch("mouse_volume", name) for name in fetch.files("mouse_volume")]

    def fill(folder: Path) -> None:
        for file in slices:
            shutil.copyfile(file, folder / file.name)

    folder = fetch.made_folder("mouse_volume", __name__, fill)
    return pd.DataFrame({"sample_id": ["mouse"], "path": [folder], "voxel_um": ["5,2,2"]})
