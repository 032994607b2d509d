"""Donors drawn from a population with the CFAS cohort's published counts and correlations (Rajab et al., Figs. 2, 3).

Within each outcome the features follow a Gaussian copula, which is an assumption: the real donors are not public.
"""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field
from scipy.special import ndtr

from helpers import shipped


class Settings(BaseModel, extra="forbid"):
    dementia: int = Field(107, ge=1, le=2500)
    no_dementia: int = Field(70, ge=1, le=2500)
    seed: int = Field(0, ge=0)


PROFILES: dict[str, dict[str, object]] = {"quick": {}, "standard": {}, "paper": {}}

SHIPPED_FILES = ("data/rajab2023/fig2_counts.csv", "data/rajab2023/fig3_spearman_approx.csv")
COUNTS, CORRELATIONS = (shipped.ROOT / name for name in SHIPPED_FILES)
CFAS = {"dementia": 107, "no_dementia": 70}
OPEN_BINS = {"<75": "65-74", "100+": "100-104"}  # of age; their far ends are assumed
MISSING_LEVELS = ("99", "0-259")  # a code, and a weight that no brain has


@cache
def published_counts() -> dict[str, pd.DataFrame]:
    """Return each feature's donors by level and outcome. The panel for CAAAreas plots another column, so it is out."""
    counts = pd.read_csv(COUNTS, dtype={"level": str}).replace({"level": OPEN_BINS})
    counts = counts[(counts["feature"] != "CAAAreas") & ~counts["level"].isin(MISSING_LEVELS)]
    return {str(name): part.set_index("level")[list(CFAS)] for name, part in counts.groupby("feature", sort=False)}


def published_correlation() -> pd.DataFrame:
    names = list(published_counts())
    return pd.read_csv(CORRELATIONS, index_col=0).loc[names, names]


def draw_donors(settings: Settings) -> pd.DataFrame:
    """Return a `donors` table. Values are missing at random, as often as the counts fall short."""
    rng = np.random.default_rng(settings.seed)
    dementia = rng.permutation([1] * settings.dementia + [0] * settings.no_dementia)
    normal = rng.standard_normal((len(dementia), len(published_counts())))
    features = _features(normal @ _copula_root(), dementia)
    for name, counts in published_counts().items():
        recorded = (counts.sum() / pd.Series(CFAS))[["no_dementia", "dementia"]].to_numpy()
        features[name] = features[name].astype("Int64").where(rng.random(len(dementia)) < recorded[dementia])
    ids = [f"S{at + 1:04}" for at in range(len(dementia))]
    return pd.DataFrame({"case_id": ids, "dementia": dementia}).join(features)


def new_donors(n_each: int, *, seed: int) -> pd.DataFrame:
    """Return `n_each` donors with dementia and as many without."""
    return draw_donors(Settings(dementia=n_each, no_dementia=n_each, seed=seed))


def write_cohort(folder: Path, settings: Settings) -> None:
    draw_donors(settings).to_csv(folder / "table.csv", index=False)


def _features(latent: np.ndarray, dementia: np.ndarray) -> pd.DataFrame:
    """Turn standard normal columns into whole values with each outcome's shares. A bin's values are equally likely."""
    features = {}
    for quantile, (name, counts) in zip(ndtr(latent).T, published_counts().items(), strict=True):
        bins = [np.arange(int(ends[0]), int(ends[-1]) + 1) for ends in (level.split("-") for level in counts.index)]
        sizes = np.array([len(values) for values in bins])
        shares = np.repeat((counts / counts.sum()).to_numpy() / sizes[:, None], sizes, axis=0).cumsum(axis=0)
        with_it, without = (np.searchsorted(column[:-1], quantile) for column in shares.T)
        features[name] = np.concatenate(bins)[np.where(dementia, with_it, without)]
    return pd.DataFrame(features)


@cache
def _copula_root() -> np.ndarray:
    """Return the square root of the latent correlation whose features have the published Spearman matrix, or nearly.

    Coarse levels weaken a correlation and the outcome adds to it, so the latent one is found by iteration.
    """
    target = published_correlation().to_numpy()
    dementia = np.repeat([1, 0], 15 * np.array(list(CFAS.values())))
    normal = np.random.default_rng(0).standard_normal((len(dementia), len(target)))
    root = _root(target)
    for _ in range(6):
        reached = np.corrcoef(_features(normal @ root, dementia).rank(), rowvar=False)
        root = _root(root.T @ root + target - reached)
    return root


def _root(matrix: np.ndarray) -> np.ndarray:
    """Return R for which RᵀR is a correlation matrix near `matrix`, which need not be positive semi-definite."""
    values, vectors = np.linalg.eigh((matrix + matrix.T) / 2)
    root = (vectors * np.sqrt(values.clip(1e-4))) @ vectors.T
    return root / np.linalg.norm(root, axis=0)
