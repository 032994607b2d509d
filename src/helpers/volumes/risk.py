"""Cross-validated models of a label or a survival time, and what they make of a volume's bag."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from scipy import special

from helpers.learning.folds import case_folds
from helpers.learning.mil import AttentionMIL, BagOutput, MilTraining, Standardise, class_loss, fit_folds
from helpers.learning.survival import survival_loss
from helpers.learning.weights import load_weights, save_weights
from helpers.volumes.outcomes import N_FOLDS

N_OUTPUTS = {"label": 2, "time": 1}
PATCHES_PER_STEP = 256  # at least


def outcome_folds(rows: pd.DataFrame, seed: int) -> pd.Series:
    """Return the fold of each row with an outcome. Labels and events are spread evenly, and a case has one fold."""
    known = rows.dropna(subset=["label", "time"], how="all")
    kinds = 3 * known["label"].fillna(2) + known["event"].fillna(2)
    return pd.Series(case_folds(known["case_id"], kinds, n_folds=N_FOLDS, rng=np.random.default_rng(seed)), known.index)


@dataclass(frozen=True)
class FoldModel:
    """`centre` and `spread` are those of the training cases' log hazards, which put all folds on one scale."""

    network: AttentionMIL
    outcome: str
    centre: float = 0
    spread: float = 1

    def score(self, outputs: torch.Tensor) -> torch.Tensor:
        """Return the log odds of label 1, or the log hazard in standard deviations of the training cases."""
        if self.outcome == "label":
            return outputs[..., 1] - outputs[..., 0]
        return (outputs[..., 0] - self.centre) / self.spread

    def risk(self, pooled: BagOutput, rows: np.ndarray | slice = slice(None)) -> float:
        """Return the probability of label 1, or the score of a time, from some `rows` of a bag."""
        outputs = special.softmax(pooled.attention[rows]) @ pooled.instance_outputs[rows]  # the head is linear
        score = float(self.score(torch.from_numpy(outputs)))
        return float(special.expit(score)) if self.outcome == "label" else score


@dataclass(frozen=True)
class RiskModels:
    models: dict[int, FoldModel]
    folds: pd.Series  # by sample id

    def of(self, sample_id: str) -> FoldModel:
        """Return the model that held a volume's case out."""
        return self.models[self.folds[sample_id]]

    def risks(self, bags: Mapping[str, np.ndarray]) -> pd.Series:
        """Return each bag's out-of-fold risk, or the mean of all models for a case with no outcome."""
        found = {}
        for name, bag in bags.items():
            models = [self.of(name)] if name in self.folds else self.models.values()
            found[name] = np.mean([model.risk(model.network.predict(bag)) for model in models])
        return pd.Series(found, dtype=float)


def fit_risk(
    bags: Mapping[str, np.ndarray],
    rows: pd.DataFrame,
    folds: pd.Series,
    outcome: str,
    *,
    steps: int,
    max_drawn: int,
    seed: int,
    device: str,
) -> RiskModels:
    """Train a model for each fold on the bags whose row has the `outcome`: `label` or `time`.

    Each step draws half of a typical bag, or `max_drawn` patches if that is fewer.
    """
    used = rows[rows.index.isin(bags)].dropna(subset=outcome).assign(fold=lambda rows: folds[rows.index])
    drawn = int(min(max(np.median([len(bags[name]) for name in used.index]) / 2, 4), max_drawn))
    networks = fit_folds(
        [bags[name] for name in used.index],
        used,
        N_OUTPUTS[outcome],
        folds=sorted(set(folds)),
        loss_for=class_loss if outcome == "label" else lambda rows, _: survival_loss(rows),
        recipe=MilTraining(steps=steps, bag_size=drawn, bags_per_step=max(PATCHES_PER_STEP // drawn, 16)),
        seed=seed,
        device=device,
    )
    models = {fold: FoldModel(network, outcome) for fold, network in networks.items()}
    if outcome == "label":
        return RiskModels(models, folds)
    for fold, raw in models.items():
        training = used[used["fold"] != fold]
        scores = pd.Series([raw.risk(raw.network.predict(bags[name])) for name in training.index], training["case_id"])
        by_case = scores.groupby(level=0).mean()
        models[fold] = FoldModel(raw.network, outcome, by_case.mean(), by_case.std() or 1)
    return RiskModels(models, folds)


def save_models(path: Path, fitted: RiskModels, evidence: str) -> None:
    settings = {
        "folds": {name: int(fold) for name, fold in fitted.folds.items()},
        "models": {str(fold): [model.outcome, model.centre, model.spread] for fold, model in fitted.models.items()},
        "recipe": asdict(MilTraining()),
    }
    networks = torch.nn.ModuleDict({str(fold): model.network for fold, model in fitted.models.items()})
    save_weights(path, networks, kind="volume_risk", trained_on=evidence, settings=settings)


def load_models(path: Path, evidence: str, device: torch.device) -> RiskModels:
    tensors, card = load_weights(path, kind="volume_risk", evidence=evidence)
    settings, models = card["settings"], {}
    for fold, (outcome, centre, spread) in settings["models"].items():
        front = Standardise([tensors[f"{fold}.front.mean"][None].numpy()])
        network = AttentionMIL(front, N_OUTPUTS[outcome], MilTraining(**settings["recipe"]))
        network.load_state_dict({name: tensors[f"{fold}.{name}"] for name in network.state_dict()})
        models[int(fold)] = FoldModel(network.to(device).eval(), outcome, centre, spread)
    return RiskModels(models, pd.Series(settings["folds"]))
