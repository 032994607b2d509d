"""A cohort of PSP and CBD cases with correlated tau scores, in the layout of Koga et al.

Their scores were never released. Every number here is this module's assumption, after the textbook picture: CBD has
more threads and more cortical tau, and PSP more tangles in the deep nuclei. The largest gap is put in caudate threads.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field


class Settings(BaseModel, extra="forbid"):
    psp: int = Field(1020, ge=1, le=10_000)
    cbd: int = Field(199, ge=1, le=10_000)
    seed: int = Field(0, ge=0)


PROFILES: dict[str, dict[str, object]] = {"quick": {}, "standard": {}, "paper": {}}

LESIONS = ("tangles", "coiled_bodies", "astrocytes", "threads")
TYPICAL = {  # the typical grade of each lesion, in PSP and then in CBD
    "temporal_cortex": ((0.7, 0.5, 0.5, 0.4), (1.6, 1.0, 1.3, 1.8)),
    "motor_cortex": ((1.6, 1.8, 2.0, 1.4), (2.2, 1.7, 2.0, 2.6)),
    "caudate": ((1.5, 1.3, 2.4, 0.9), (2.1, 1.2, 1.9, 2.9)),
    "globus_pallidus": ((2.1, 2.0, 1.2, 1.9), (1.8, 1.5, 0.5, 2.4)),
    "subthalamic_nucleus": ((2.8, 1.9, 1.6, 2.5), (2.1, 1.3, 0.5, 2.5)),
    "substantia_nigra": ((2.5, 1.2, 1.0, 1.9), (2.4, 0.9, 0.3, 2.3)),
    "red_nucleus": ((2.0, 2.1, 1.6, 1.9), (1.3, 1.1, 0.4, 1.8)),
    "midbrain_tectum": ((2.2, 2.0, 2.1, 2.0), (1.9, 1.1, 0.8, 2.1)),
}
GRADE_SPREAD = {"case": 0.35, "region": 0.3, "lesion": 0.25, "score": 0.4}  # standard deviations, in grades
ATYPICAL = 0.05  # the share of each disease that lies half-way to the other


def typical_grades() -> pd.DataFrame:
    """Return the assumed grade of each score (rows) in each disease (columns)."""
    names = [f"{region}_{lesion}" for region in TYPICAL for lesion in LESIONS]
    grades = np.array(list(TYPICAL.values()))
    return pd.DataFrame({"PSP": grades[:, 0].ravel(), "CBD": grades[:, 1].ravel()}, names)


def draw_cases(settings: Settings) -> pd.DataFrame:
    """Return a `tau_scores` table. A score is its typical grade plus four sources of noise, rounded to 0–3."""
    rng, typical = np.random.default_rng(settings.seed), typical_grades()
    diagnosis = rng.permutation(["PSP"] * settings.psp + ["CBD"] * settings.cbd)
    n, regions, lesions = len(diagnosis), len(TYPICAL), len(LESIONS)
    means = np.where(rng.random((n, 1)) < ATYPICAL, typical.mean(axis=1), typical[diagnosis].T)
    shapes = {"case": (n, 1, 1), "region": (n, regions, 1), "lesion": (n, 1, lesions), "score": (n, regions, lesions)}
    noise = np.sum(
        np.broadcast_arrays(*(rng.normal(0, GRADE_SPREAD[name], shapes[name]) for name in GRADE_SPREAD)), axis=0
    )
    scores = pd.DataFrame((means + noise.reshape(n, -1)).round().clip(0, 3).astype(int), columns=typical.index)
    return pd.DataFrame({"case_id": [f"S{at + 1:04}" for at in range(n)], "diagnosis": diagnosis}).join(scores)


def write_cohort(folder: Path, settings: Settings) -> None:
    draw_cases(settings).to_csv(folder / "table.csv", index=False)
