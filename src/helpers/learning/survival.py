"""Learning from censored times: a network gives the log odds of the event in each of a few periods."""

import numpy as np
import pandas as pd
import torch
from torch import nn

from helpers.learning.mil import Loss

N_PERIODS = 4


def survival_loss(rows: pd.DataFrame, n_periods: int) -> Loss:
    """Return the discrete-time negative log likelihood of the bags' `time` and `event`.

    The periods hold equal numbers of these cases' events. A censored case is known to have come through the periods
    that it saw out, and counts for the share that it saw of its last one.
    """
    cases = rows.groupby("case_id")[["time", "event"]].first()
    inner = np.quantile(cases.loc[cases["event"] == 1, "time"], np.arange(1, n_periods) / n_periods)
    edges = np.array([0, *inner, cases["time"].max()])
    time, event = rows["time"].to_numpy(float), rows["event"].to_numpy() == 1
    last = np.searchsorted(inner, time)[:, None] == np.arange(n_periods)
    seen = np.clip((time[:, None] - edges[:-1]) / np.maximum(np.diff(edges), 1e-12), 0, 1)
    happened = last & event[:, None]
    targets, weights = torch.tensor(happened).float(), torch.tensor(np.maximum(seen, happened)).float()

    def loss(outputs: torch.Tensor, chosen: np.ndarray) -> torch.Tensor:
        target, weight = (part[chosen].to(outputs.device) for part in (targets, weights))
        return nn.functional.binary_cross_entropy_with_logits(outputs, target, weight) * n_periods

    return loss


def log_hazard(outputs: torch.Tensor) -> torch.Tensor:
    """Return one risk from the periods' log odds (..., periods): the log of the hazard summed over them."""
    return nn.functional.softplus(outputs).sum(-1).log()
