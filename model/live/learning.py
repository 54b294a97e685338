"""Fits the live network to samples and writes it as a model."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch

from lanwarden.classes import CLASSES
from lanwarden.detect import features
from lanwarden.detect.engine import UNITS
from lanwarden.model.live.calibration import Thresholds
from lanwarden.model.live.dataset import Sample
from lanwarden.model.live.sampler import Sampler
from lanwarden.model.trainer import export, fit
from lanwarden.model.trainer.networks import Design, Network
from lanwarden.model.trainer.scale import LogScaling

DESIGN = Design(units=UNITS, projection=64)
BATCHES_PER_EPOCH = 300
REVIEW_EVERY = 4  # epochs


def learn(samples: list[Sample], epochs: int, seed: int) -> Network:
    torch.set_num_threads(1)
    sampler = Sampler(samples)
    # Every feature is a count, so all keep one scale: a rare count must not be blown up to a common one's spread.
    scaling = LogScaling(np.zeros(len(features.NAMES), np.float32), np.ones(len(features.NAMES), np.float32))
    network = Network(scaling, len(CLASSES), DESIGN, seed)

    def batches(random: np.random.Generator) -> Iterator[fit.Batch]:
        return sampler.batches(BATCHES_PER_EPOCH, random)

    def after(epoch: fit.Epoch) -> None:
        if epoch.number % REVIEW_EVERY == 0 and epoch.number < epochs:
            sampler.review(partial(fit.predict, network))

    recipe = fit.Recipe(epochs, learning_rate=0.004, weight_decay=0.2, seed=seed)
    fit.fit(network, batches, recipe, after)
    return network


def save(network: Network, thresholds: Thresholds, path: Path) -> None:
    """Writes the ONNX file, and beside it the weights for the numpy engine."""
    described = {
        "features": features.NAMES,
        "revision": features.REVISION,
        "classes": CLASSES,
        "thresholds": thresholds,
    }
    export.export_step(network, described, path)
    export.extract_weights(path, path.with_suffix(".npz"))
