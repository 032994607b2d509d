"""Learning from censored times: a network's one output shifts the log odds of the event in each of a few periods."""

import numpy as np
import pandas as pd
import torch
from torch import nn

from helpers.learning.mil import Loss

N_PERIODS = 4


def survival_loss(rows: pd.DataFrame, n_periods: int = N_PERIODS) -> Loss:
    """Return the discrete-time negative log likelihood of the bags' `time` and `event`.

    The periods hold equal numbers of these cases' events, and their baseline odds are those of the cases' life
    table. A censored case came through the periods that it saw out, and counts for the share that it saw of its last.
    An output for each period would leave the late ones, which few cases reach, to noise.
    """
    first = ~rows["case_id"].duplicated().to_numpy()
    time, event = rows["time"].to_numpy(float), rows["event"].to_numpy() == 1
    inner = np.quantile(time[first & event], np.arange(1, n_periods) / n_periods)
    edges = np.array([0, *inner, time.max()])
    happened = (np.searchsorted(inner, time)[:, None] == np.arange(n_periods)) & event[:, None]
    seen = np.maximum(np.clip((time[:, None] - edges[:-1]) / np.maximum(np.diff(edges), 1e-12), 0, 1), happened)
    events, at_risk = happened[first].sum(0), seen[first].sum(0)
    baseline = torch.tensor(np.log((events + 0.5) / (at_risk - events + 0.5))).float()
    targets, weights = torch.tensor(happened).float(), torch.tensor(seen).float()

    def loss(outputs: torch.Tensor, chosen: np.ndarray) -> torch.Tensor:
        target, weight = (part[chosen].to(outputs.device) for part in (targets, weights))
        logits = outputs + baseline.to(outputs.device)
        return nn.functional.binary_cross_entropy_with_logits(logits, target, weight) * n_periods

    return loss
