"""The training loop, and running a network on arrays."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from lanwarden.model.trainer.arrays import IGNORE, Floats, Integers
from lanwarden.model.trainer.networks import Network


class Batch(NamedTuple):
    features: Floats  # [B, T, F], unscaled
    labels: Integers  # [B, T]; IGNORE for steps that teach nothing
    weights: Floats | None = None  # [B, T]


@dataclass(frozen=True)
class Recipe:
    epochs: int = 10
    optimiser: str = "adam"  # AdamW, which is Adam when weight_decay is 0; or "sgd", "rmsprop"
    learning_rate: float = 0.003
    decay_to: float = 0.02  # the last epoch's share of the learning rate, reached along a cosine; 1 keeps it constant
    weight_decay: float = 0.01
    clip: float | None = 1.0  # largest gradient norm
    seed: int = 0


class Epoch(NamedTuple):
    number: int  # from 1
    loss: float
    accuracy: float


def fit(
    network: Network,
    batches: Callable[[np.random.Generator], Iterable[Batch]],
    recipe: Recipe,
    progress: Callable[[Epoch], None] = lambda epoch: None,
) -> list[Epoch]:
    """Train in place. `batches` yields one epoch, and draws what it needs from the seeded generator it is given."""
    torch.manual_seed(recipe.seed)
    torch.set_flush_denormal(True)  # decayed weights and moments otherwise slow the CPU severalfold
    random = np.random.default_rng(recipe.seed)
    optimiser = _optimiser(network, recipe)
    history = []
    try:
        for index in range(recipe.epochs):
            remaining = (1 + math.cos(math.pi * index / max(recipe.epochs - 1, 1))) / 2
            optimiser.param_groups[0]["lr"] = recipe.learning_rate * (
                recipe.decay_to + (1 - recipe.decay_to) * remaining
            )
            network.train()
            totals = sum((_learn(network, optimiser, batch, recipe) for batch in batches(random)), np.zeros(3))
            loss, accuracy = totals[:2] / max(totals[2], 1)
            history.append(Epoch(index + 1, float(loss), float(accuracy)))
            network.eval()
            progress(history[-1])
    finally:
        torch.set_flush_denormal(False)
    return history


def predict(network: Network, features: Floats) -> Floats:
    """Probabilities [B, T, classes] for features [B, T, F], from a fresh state."""
    network.eval()
    with torch.no_grad():
        return network(torch.as_tensor(features, dtype=torch.float32)).softmax(dim=-1).numpy()


def _optimiser(network: Network, recipe: Recipe) -> torch.optim.Optimizer:
    if recipe.optimiser == "adam":
        return torch.optim.AdamW(network.parameters(), weight_decay=recipe.weight_decay, fused=True)
    kind = {"sgd": torch.optim.SGD, "rmsprop": torch.optim.RMSprop}[recipe.optimiser]
    return kind(network.parameters(), weight_decay=recipe.weight_decay)


def _learn(network: Network, optimiser: torch.optim.Optimizer, batch: Batch, recipe: Recipe) -> Floats:
    """One update. Returns the summed loss, the steps named rightly and the steps counted."""
    labels = torch.as_tensor(batch.labels, dtype=torch.int64).flatten()
    counted = int((labels != IGNORE).sum())
    if not counted:
        return np.zeros(3)
    logits = network(torch.as_tensor(batch.features, dtype=torch.float32)).flatten(0, 1)
    losses = torch.nn.functional.cross_entropy(logits, labels, ignore_index=IGNORE, reduction="none")
    if batch.weights is not None:
        losses = losses * torch.as_tensor(batch.weights, dtype=torch.float32).flatten()
    total = losses.sum()
    optimiser.zero_grad()
    torch.autograd.backward(total / counted)
    if recipe.clip is not None:
        torch.nn.utils.clip_grad_norm_(network.parameters(), recipe.clip)
    optimiser.step()
    return np.array([total.item(), int((logits.argmax(dim=1) == labels).sum()), counted])
