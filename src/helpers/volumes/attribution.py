"""Integrated gradients: how much of a volume's score is owed to each of its patches."""

import numpy as np
import torch
from captum.attr import IntegratedGradients

from helpers.volumes.risk import FoldModel

N_STEPS = 50
PATCHES_AT_ONCE = 50_000


def attributions(model: FoldModel, bag: np.ndarray) -> tuple[np.ndarray, float]:
    """Return each patch's attribution, and the change in the model's score that they should sum to.

    The baseline is zero in the standardised features: a bag of average training patches.
    """
    network = model.network
    features = network.front(torch.from_numpy(bag).to(network.head.weight.device))[None]

    def score(bags: torch.Tensor) -> torch.Tensor:
        return model.score(network.pool(*network.attend(bags)))

    batch = max(PATCHES_AT_ONCE // len(bag), 1)
    found = IntegratedGradients(score).attribute(features, n_steps=N_STEPS, internal_batch_size=batch)
    with torch.no_grad():
        return found[0].sum(1).detach().cpu().numpy(), float(score(features) - score(torch.zeros_like(features)))
