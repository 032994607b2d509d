"""One slide's deposits, with their counts by region and by field of view."""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np
import pandas as pd

from helpers.amyloid.blobs import find_deposits
from helpers.amyloid.fields import densest_fields
from helpers.amyloid.heatmaps import Heatmaps
from helpers.slides.masks import stretched
from helpers.slides.regions import CODES, OUTSIDE, region_masks
from helpers.slides.scan import Section
from helpers.vocabulary import PLAQUE_KINDS

MIN_STAINED_UM2 = 20  # under a blob; with less it is dust, pigment or a cluster of nuclei


@dataclass(frozen=True)
class Counted:
    plaques: pd.DataFrame  # kind, x_px, y_px, x_um, y_um, confidence, region
    counts: pd.DataFrame  # region, kind, count, count_touching, area_mm2, stained_fraction
    fields: pd.DataFrame  # kind, rank, count, area_mm2, tissue_mm2, and the edges in µm and in pixels


def count_deposits(
    section: Section,
    maps: Heatmaps,
    codes: np.ndarray,
    thresholds: Mapping[str, float],
    field_mm2: float,
    n_fields: int,
) -> Counted:
    """Count the deposits of a slide's heatmaps within its region map `codes`.

    A deposit belongs to the region and the fields that its peak lies in. `count_touching` follows the paper instead,
    where a deposit counts in a region if any of its blob does.
    """
    cell_um, (down, across) = maps.cell_um, section.slide.sides_um
    regions = stretched(
        codes, *(((np.arange(n) + 0.5) * cell_um / section.survey.cell_um).astype(int) for n in maps.stained.shape)
    )
    found, blobs = find_deposits(maps.confidence, cell_um, thresholds)
    found["row"], found["column"] = ((found[name] // cell_um).astype(int) for name in ("y_um", "x_um"))
    found["code"] = regions[found["row"], found["column"]]
    masks, stained = region_masks(codes), maps.stained > 0
    within = {name: regions != OUTSIDE if name == "tissue" else regions == CODES[name] for name in masks}
    measures = {
        name: (section.survey.area_mm2(masks[name]), cv2.mean(maps.stained, inside.view(np.uint8))[0] / 255)
        for name, inside in within.items()
    }
    plaques, counts, fields = [], [], []
    for kind in PLAQUE_KINDS:
        labels, n_blobs = blobs[kind], blobs[kind].max() + 1
        stained_um2 = np.bincount(labels[stained], maps.stained[stained], n_blobs) / 255 * cell_um**2
        own = found[(found["kind"] == kind) & (found["code"] != OUTSIDE)]
        own = own[stained_um2[own["blob"]] >= MIN_STAINED_UM2]
        rows, columns = own["row"].to_numpy(), own["column"].to_numpy()
        for name, inside in within.items():
            touching = np.isin(own["blob"], labels[inside & (labels > 0)]).sum()
            counts.append((name, kind, inside[rows, columns].sum(), touching, *measures[name]))
        side = max(1, round(1000 * field_mm2**0.5 / cell_um))
        fields.append(densest_fields(rows, columns, within["tissue"], side, n_fields).assign(kind=kind))
        plaques.append(own)

    points = pd.concat(plaques, ignore_index=True)
    # The last cell may reach beyond the slide.
    points["x_px"] = (points["x_um"] / across).clip(upper=section.slide.shape[1] - 1)
    points["y_px"] = (points["y_um"] / down).clip(upper=section.slide.shape[0] - 1)
    points["region"] = [{code: name for name, code in CODES.items()}.get(code, "tissue") for code in points["code"]]
    return Counted(
        points[["kind", "x_px", "y_px", "confidence", "region", "x_um", "y_um"]],
        pd.DataFrame(counts, columns=["region", "kind", "count", "count_touching", "area_mm2", "stained_fraction"]),
        _in_units(pd.concat(fields, ignore_index=True), cell_um, down, across),
    )


def _in_units(fields: pd.DataFrame, cell_um: float, down: float, across: float) -> pd.DataFrame:
    sides = {"left": across, "top": down, "width": across, "height": down}
    return fields[["kind", "rank", "count"]].assign(
        area_mm2=fields["height"] * fields["width"] * cell_um**2 / 1e6,
        tissue_mm2=fields["tissue"] * cell_um**2 / 1e6,
        **{f"{name}_px": fields[name] * cell_um / side for name, side in sides.items()},
        **{f"{name}_um": fields[name] * cell_um for name in sides},
    )
