"""Training one network on windows of labelled fields."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F

from helpers.amyloid.heatmaps import image_confidence
from helpers.amyloid.labels import LabelledField
from helpers.amyloid.network import Architecture, PlaqueNet
from helpers.amyloid.windows import TARGET, UNKNOWN, boxed_spots, cut_windows, grid_spots
from helpers.errors import InputError
from helpers.learning.device import mixed_precision, one_thread, to_device

BOXED = {"cored": 11, "diffuse": 2, "caa": 2}  # windows in a batch, of each kind that has boxes
UNBOXED, HARD = 11, 8  # windows drawn by stain, and by how much the network mistakes them
LOSS_WEIGHTS = (1.0, 0.3, 0.5)


@dataclass(frozen=True)
class DetectorTraining:
    steps: int = 1600
    learning_rate: float = 4e-3
    mixup: float = 0.3  # the beta parameter for blending pairs of windows, which softens wrong labels; 0 for none


@one_thread()
def train_network(
    fields: Sequence[LabelledField],
    architecture: Architecture,
    recipe: DetectorTraining,
    *,
    seed: int,
    device: torch.device,
    start: PlaqueNet | None = None,
) -> PlaqueNet:
    """Return a network trained on fields at its resolution, from random weights or from a copy of `start`'s."""
    boxed = {kind: spots for kind in BOXED if len(spots := boxed_spots(fields, kind))}
    if "cored" not in boxed:
        raise InputError("The training images hold no box of the class Cored. Label cored plaques in more cases.")
    rng = np.random.default_rng(seed)
    grid, share, free = grid_spots(fields, architecture.stride_px)

    def draw(weights: np.ndarray, n: int) -> np.ndarray:
        return grid[rng.choice(len(grid), (recipe.steps, n), p=weights * free / (weights * free).sum())]

    by_stain = 0.7 * share**2 / max(np.mean(share**2), 1e-9) + 0.3
    unboxed, hard = draw(by_stain, UNBOXED), draw(by_stain, HARD)
    torch.manual_seed(seed)
    network = PlaqueNet(architecture).to(device)
    if start is not None:
        network.load_state_dict(start.state_dict())
    optimiser = torch.optim.AdamW(network.parameters(), recipe.learning_rate, weight_decay=0.05, foreach=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, recipe.learning_rate, total_steps=recipe.steps, pct_start=0.15, cycle_momentum=False
    )
    for step in range(recipe.steps):
        if step in (recipe.steps // 4, recipe.steps // 2):
            alarms = [image_confidence([network.eval()], field.rgb)[..., ::2].max(axis=2).ravel() for field in fields]
            hard = draw((np.concatenate(alarms) + 0.1) ** 1.5, HARD)
        spots = np.vstack([*(rng.choice(boxed[kind], BOXED[kind]) for kind in boxed), unboxed[step], hard[step]])
        windows = to_device(cut_windows(fields, spots, architecture, rng), device)
        targets = torch.from_numpy(spots[:, TARGET]).float().to(device)
        loss = _loss(network.train(), windows, targets, recipe.mixup, rng)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return network.eval()


def _loss(
    network: PlaqueNet, windows: torch.Tensor, targets: torch.Tensor, mixup: float, rng: np.random.Generator
) -> torch.Tensor:
    weights, targets = (targets != UNKNOWN) * targets.new_tensor(LOSS_WEIGHTS), targets.clamp(min=0)
    if mixup:
        blend = rng.beta(mixup, mixup, (len(targets), 1))
        own, others = targets.new_tensor(np.maximum(blend, 1 - blend)), rng.permutation(len(targets)).tolist()
        windows, targets = windows[others].lerp_(windows, own[..., None, None]), targets[others].lerp_(targets, own)
    with mixed_precision(network.device):
        logits = network(windows.permute(0, 3, 1, 2))
    return F.binary_cross_entropy_with_logits(logits, targets, weights)
