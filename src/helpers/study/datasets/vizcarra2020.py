"""Plaque counts for the 40 Emory slides of Vizcarra et al. and the 30 held-out UC Davis slides of Tang et al."""

import pandas as pd

from helpers.study.sources import Fetch
from helpers.vocabulary import PLAQUE_KINDS

HEATMAP_PIXEL_MM2 = 0.008**2  # both tables give areas in heatmap pixels of 8 µm
GRADES = {"Cored_MTG": "cerad_cored", "Diffuse_MTG": "cerad_diffuse", "CAA_MTG": "cerad_caa"}
COMPONENTS = {"control": "control", "AD": "AD", "poss AD": "AD", "prob AD": "AD", "DLB": "LBD", "TDP": "TDP"}


def table(fetch: Fetch) -> pd.DataFrame:
    emory = pd.read_csv(fetch("vizcarra2020", "Emory_data.csv"))
    diagnoses = emory[["Primary Dx", "Secondary Dx (1)", "Secondary Dx (2)"]].apply(_diagnosis, axis=1)
    emory = emory.assign(site="Emory", diagnosis=diagnoses, reagan=emory["Reagan"])
    tang = pd.read_csv(fetch("tang2019", "CNN_vs_CREAD.csv")).query("Group == 'hold out'").assign(site="UC Davis")
    layouts = [
        (emory, "tissue", "tissue_{}_count", "tissue_px_count"),
        (emory, "cortex", "gm_{}_count", "gm_px_count"),
        (tang, "tissue", "CNN_{}_count", "Area"),
    ]
    counts = pd.concat(
        slides.assign(
            region=region, kind=kind, count=slides[count.format(kind)], area_mm2=slides[area] * HEATMAP_PIXEL_MM2
        )
        for slides, region, count, area in layouts
        for kind in PLAQUE_KINDS
    ).rename(columns={"WSI_ID": "slide_id", **GRADES})
    return counts[["slide_id", "site", "diagnosis", "reagan", *GRADES.values(), "region", "kind", "count", "area_mm2"]]


def _diagnosis(listed: pd.Series) -> str:
    """Join a case's diagnoses, as in `AD+LBD`. As in the paper, Lewy bodies in the amygdala alone do not count."""
    present = {COMPONENTS.get(name) for name in listed}
    return "+".join(name for name in ("control", "AD", "LBD", "TDP") if name in present)
