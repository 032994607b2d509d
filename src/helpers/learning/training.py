"""The training loop of the networks that label pixels."""

from collections.abc import Callable

import numpy as np
import torch

from helpers.learning.device import gpu_precision, pick_device, to_device

IGNORED = 255  # a label that takes no part in the loss
Loss = Callable[[torch.Tensor, torch.Tensor, torch.Tensor], torch.Tensor]  # of logits, labels and class weights


def cross_entropy(logits: torch.Tensor, labels: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.cross_entropy(logits, labels, weights, ignore_index=IGNORED)


def fit_labeller(
    build: Callable[[], torch.nn.Module],
    images: np.ndarray,
    labels: np.ndarray,
    *,
    loss: Loss = cross_entropy,
    gain_spread: tuple[float, ...],
    balance: float,
    steps: int,
    batch: int,
    rate: float,
    seed: int,
    device: str,
) -> torch.nn.Module:
    """Return a three-class network trained on densities (n, channels, side, side) and labels (n, rows, columns).

    Each batch is turned and flipped, and each channel scaled by a log-normal factor of `gain_spread`. A class weighs
    its frequency to the power of minus `balance`. The network comes back on the CPU, ready to evaluate.
    """
    target, rng = pick_device(device), np.random.default_rng(seed)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        network = build().to(target, memory_format=torch.channels_last)  # type: ignore[call-overload]
    counts = np.bincount(labels[labels != IGNORED], minlength=3)
    weights = torch.tensor(np.maximum(counts, 1) ** -float(balance), dtype=torch.float32, device=target)
    optimiser = torch.optim.AdamW(network.parameters(), rate)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, total_steps=steps)
    for _ in range(steps):
        chosen, turns, step = rng.integers(len(images), size=batch), int(rng.integers(4)), rng.choice([1, -1])
        x, y = (np.rot90(array[chosen], turns, axes=(-2, -1))[..., ::step].copy() for array in (images, labels))
        gains = rng.lognormal(0, gain_spread, (batch, len(gain_spread))).astype(np.float32)[..., None, None]
        inputs = (to_device(x, target) * to_device(gains, target)).contiguous(memory_format=torch.channels_last)
        optimiser.zero_grad()
        with gpu_precision(target):
            logits = network(inputs)
        loss(logits.float(), to_device(y, target).long(), weights).backward()
        optimiser.step()
        schedule.step()
    return network.cpu().eval()


def probabilities(network: torch.nn.Module, image: np.ndarray) -> np.ndarray:
    """Return the class probabilities (rows, columns, classes) of one float32 image (rows, columns, channels)."""
    device = next(network.parameters()).device
    with torch.inference_mode(), gpu_precision(device):
        return (
            network(to_device(image, device).permute(2, 0, 1)[None])[0]
            .float()
            .softmax(0)
            .permute(1, 2, 0)
            .cpu()
            .numpy()
        )
