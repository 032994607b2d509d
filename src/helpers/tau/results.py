"""The maps that `tau_segmentation` saves for each slide, and that later chapters read."""

from typing import NamedTuple

import numpy as np

from helpers.study.chapter import Chapter


class Maps(NamedTuple):
    codes: np.ndarray  # the region of each survey cell
    stained: np.ndarray  # and its stained share
    cell_um: float


def save_maps(run: Chapter, slide_id: str, maps: Maps) -> None:
    np.savez_compressed(run.file_for(slide_id, ".npz", "maps"), **maps._asdict())


def read_maps(run: Chapter, slide_id: str) -> Maps:
    with np.load(run.file_for(slide_id, ".npz", "maps", "tau_segmentation")) as saved:
        return Maps(saved["codes"], saved["stained"].astype(np.float32), float(saved["cell_um"]))
