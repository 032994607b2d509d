"""The test tiles of Wong et al. 2023, laid out on glass as one small slide for each slide that they came from."""

from pathlib import Path

import numpy as np
import pandas as pd

from helpers.amyloid.labels import EDGES, write_boxes
from helpers.study.datasets.wong2023 import SIDE_PX, boxes_px, cohort, intact_rgb, tiles, write_image
from helpers.study.sources import Fetch

COLUMNS, GAP_PX, GLASS = 3, 256, 245  # the gap is wider than the network's window


def assemble(pieces: pd.DataFrame) -> tuple[np.ndarray, pd.DataFrame]:
    """Return a slide's image and boxes. Each tile goes under the shortest column."""
    bottoms, corners = np.full(COLUMNS, GAP_PX), []
    for rows in pieces["intact_rows"]:
        column = bottoms.argmin()
        corners.append((GAP_PX + column * (SIDE_PX + GAP_PX), bottoms[column]))
        bottoms[column] += rows + GAP_PX
    rgb, boxes = np.full((bottoms.max(), GAP_PX + COLUMNS * (SIDE_PX + GAP_PX), 3), GLASS, np.uint8), []
    for (_, tile), (left, top) in zip(pieces.iterrows(), corners, strict=True):
        rgb[top : top + tile["intact_rows"], left : left + SIDE_PX] = intact_rgb(tile)
        own = boxes_px(tile)
        boxes.append((own[EDGES] + [left, top, left, top]).assign(kind=own["kind"]))
    return rgb, pd.concat(boxes)


def table(fetch: Fetch) -> pd.DataFrame:
    index = tiles(fetch, "test")

    def fill(folder: Path) -> None:
        for slide_id, pieces in index.groupby("slide"):
            rgb, boxes = assemble(pieces)
            write_boxes(folder / f"{slide_id}.geojson", boxes)
            write_image(folder / f"{slide_id}.tif", rgb)

    slides = index.drop_duplicates("slide")
    return cohort(slides, fetch.made_folder("wong2023", __name__, fill), slides["slide"])
