"""Saved models: safetensors files that record what they are and what they were trained on."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from helpers.errors import InputError

FORMAT = 1


def save_weights(path: Path, model: torch.nn.Module, *, kind: str, trained_on: str, settings: dict[str, Any]) -> None:
    """Write a model. `trained_on` is the evidence label of its training data; `settings` rebuild the network."""
    card = {"format": FORMAT, "kind": kind, "trained_on": trained_on, "settings": settings}
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in model.state_dict().items()}
    path.write_bytes(save(tensors, metadata={"pathbook": json.dumps(card, sort_keys=True)}))


def load_weights(path: Path, *, kind: str, evidence: str) -> tuple[dict[str, torch.Tensor], dict[str, Any]]:
    """Return a saved model's tensors and its card (`trained_on`, `settings`), to score data labelled `evidence`."""
    try:
        with safe_open(path, framework="pt") as file:
            card = json.loads((file.metadata() or {})["pathbook"])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
    except (OSError, SafetensorError, KeyError) as error:
        raise InputError(
            f"{path.name} is not a model saved by pathbook. Give the .safetensors file of a run."
        ) from error
    if card["format"] > FORMAT:
        raise InputError(f"{path.name} was saved by a newer pathbook. Upgrade pathbook to use it.")
    if card["kind"] != kind:
        raise InputError(f"{path.name} holds a {card['kind']} model, where a {kind} model is needed.")
    if card["trained_on"] == "simulated" and evidence != "simulated":
        raise InputError(f"{path.name} has seen only simulated data and may not score real data. Train on real slides.")
    return tensors, card
