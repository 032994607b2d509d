"""Reinhard colour normalisation: matching the mean and deviation of each CIELAB channel."""

from dataclasses import dataclass

import cv2
import numpy as np

# OpenCV stores L* as 0 to 255, and a* and b* with 128 added.
_SCALE, _SHIFT = np.array([100 / 255, 1, 1]), np.array([0, 128, 128])
MAX_GAIN = 2.0


@dataclass(frozen=True)
class LabMoments:
    """Mean and standard deviation of L* (0 to 100), a* and b*."""

    mean: np.ndarray
    deviation: np.ndarray


def lab_moments(rgb: np.ndarray) -> LabMoments:
    """Return the moments of uint8 pixels of any shape (..., 3)."""
    rows = rgb if rgb.ndim == 3 else rgb.reshape(1, -1, 3)  # OpenCV shares out its work by rows
    mean, deviation = cv2.meanStdDev(cv2.cvtColor(rows, cv2.COLOR_RGB2LAB))
    return LabMoments((mean.ravel() - _SHIFT) * _SCALE, deviation.ravel() * _SCALE)


def reinhard(rgb: np.ndarray, source: LabMoments, target: LabMoments, *, max_gain: float = MAX_GAIN) -> np.ndarray:
    """Recolour part of a slide whose moments are `source`, so that the whole slide would have `target`'s.

    No channel is stretched by more than `max_gain`. A slide without chromogen varies little in colour, and
    stretching it fully would turn noise into brown. Pass `math.inf` for the method as published.
    """
    gain = np.minimum(target.deviation / np.maximum(source.deviation, 1e-6), max_gain)
    values = (np.arange(256)[:, None] - _SHIFT) * _SCALE
    table = np.clip(np.round(((values - source.mean) * gain + target.mean) / _SCALE + _SHIFT), 0, 255).astype(np.uint8)
    lab = cv2.cvtColor(rgb, cv2.COLOR_RGB2LAB)
    return cv2.cvtColor(cv2.LUT(lab, table[None], lab), cv2.COLOR_LAB2RGB, lab)
