"""Where networks run, and at what precision."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from helpers.errors import InputError


def pick_device(name: str = "auto") -> torch.device:
    """Return the named device, or for `auto` the fastest one present. An absent device is an error."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    torch.backends.cudnn.deterministic = True  # so that a seed gives the same network again
    if name == "auto":
        return torch.device(next(device for device, found in present.items() if found))
    if not present.get(name):
        raise InputError(f"--device {name}: this machine has no such device. Use --device auto or --device cpu.")
    return torch.device(name)


def fast_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in bfloat16 itself. Where it is emulated, float32 is faster."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def mixed_precision(device: torch.device) -> torch.autocast:
    """Return a context that runs networks in bfloat16 where that is fast, and changes nothing elsewhere."""
    return torch.autocast(device.type, dtype=torch.bfloat16, enabled=fast_bfloat16(device))


def gpu_precision(device: torch.device) -> torch.autocast:
    """The same on a GPU only, for networks so narrow that a CPU gains nothing."""
    return torch.autocast(device.type, dtype=torch.bfloat16, enabled=device.type == "cuda" and fast_bfloat16(device))


def to_device(array: np.ndarray, device: torch.device) -> torch.Tensor:
    """Return an array as a tensor on a device. To a GPU it goes through pinned memory, while the caller goes on."""
    tensor = torch.from_numpy(array)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor.to(device)


@contextmanager
def one_thread() -> Iterator[None]:
    """Train a small network on one thread: more would spend longer waiting for each other than they save."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
