"""Connected objects as lists of pixels, and joining those that tile seams have cut."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from helpers.slides.masks import pieces


@dataclass(frozen=True)
class Objects:
    """Object `i` is the pixels `starts[i]:starts[i + 1]`, in raster order, with a value for each."""

    starts: np.ndarray
    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def areas(self) -> np.ndarray:
        return np.diff(self.starts)

    @classmethod
    def grouped(cls, labels: np.ndarray, rows: np.ndarray, columns: np.ndarray, values: np.ndarray) -> Self:
        """Group pixels, which come in raster order, by label. The objects follow the order of their labels."""
        order = np.argsort(labels.astype(np.min_scalar_type(labels.max(initial=0))), kind="stable")
        sizes = np.bincount(labels)
        return cls(np.append(0, np.cumsum(sizes[sizes > 0])), rows[order], columns[order], values[order])

    @classmethod
    def of(cls, labels: np.ndarray, values: np.ndarray | None = None) -> Self:
        """Return the objects of a label image, in which 0 is background."""
        at = np.flatnonzero(labels > 0)
        rows, columns = (part.astype(np.int32) for part in np.divmod(at, labels.shape[1]))
        return cls.grouped(
            labels.ravel()[at], rows, columns, np.zeros(len(at), np.uint16) if values is None else values.ravel()[at]
        )


@dataclass(frozen=True)
class Seam:
    """The pieces that touch a tile's border. One that is already too large keeps only its pixels on the border."""

    areas: np.ndarray
    piece: np.ndarray
    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    on_border: np.ndarray


def split_tile(
    mask: np.ndarray, values: np.ndarray, top: int, left: int, limits: tuple[float, float]
) -> tuple[Objects, Seam]:
    """Return a tile's whole 8-connected objects whose area is within `limits`, and the pieces that may go on."""
    labels, stats = pieces(mask)
    areas = stats[:, cv2.CC_STAT_AREA]
    border = np.pad(np.zeros((max(mask.shape[0] - 2, 0), max(mask.shape[1] - 2, 0)), bool), 1, constant_values=True)
    border = border[: mask.shape[0], : mask.shape[1]]
    cut = np.zeros(len(stats), bool)
    cut[labels[border]] = True
    at = np.flatnonzero(mask)
    label, on_border, value = labels.ravel()[at], border.ravel()[at], values.ravel()[at]
    rows, columns = (
        part.astype(np.int32) + shift for part, shift in zip(np.divmod(at, mask.shape[1]), (top, left), strict=True)
    )
    whole = (~cut & (areas >= limits[0]) & (areas <= limits[1]))[label]
    kept = (cut & (areas <= limits[1]))[label] | on_border
    seam = Seam(
        areas[cut],
        (np.cumsum(cut, dtype=np.int32) - 1)[label[kept]],
        rows[kept],
        columns[kept],
        value[kept],
        on_border[kept],
    )
    return Objects.grouped(label[whole], rows[whole], columns[whole], value[whole]), seam


def join_seams(seams: list[Seam], limits: tuple[float, float]) -> Objects:
    """Return the objects that the pieces make together, if their area is within `limits`."""
    firsts = np.cumsum([0, *(len(seam.areas) for seam in seams)]).tolist()
    piece = np.concatenate([seam.piece + first for seam, first in zip(seams, firsts, strict=False)])
    areas, rows, columns, values, on_border = (
        np.concatenate([getattr(seam, name) for seam in seams])
        for name in ("areas", "rows", "columns", "values", "on_border")
    )
    row_step = int(columns.max(initial=0)) + 2
    place = rows.astype(np.int64) * row_step + columns
    order = np.argsort(place[on_border])
    places, owners = place[on_border][order], piece[on_border][order]
    links = []
    for step in (1, row_step - 1, row_step, row_step + 1):
        found = np.searchsorted(places, places + step).clip(max=len(places) - 1)
        touching = places[found] == places + step
        links.append(np.stack([owners[touching], owners[found[touching]]]))
    pairs = np.hstack(links)
    _, whole = connected_components(
        coo_array((np.ones(pairs.shape[1], bool), tuple(pairs)), (len(areas),) * 2), directed=False
    )
    total = np.bincount(whole, areas)
    kept = np.flatnonzero(((total >= limits[0]) & (total <= limits[1]))[whole][piece])
    kept = kept[np.argsort(place[kept])]
    return Objects.grouped(whole[piece[kept]], rows[kept], columns[kept], values[kept])
