"""The training recipe of the papers, with the values that they leave open filled in."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from lanwarden.model.flows.dataset import Flows, Split, split_at_random
from lanwarden.model.flows.encoding import selected
from lanwarden.model.flows.learner import Learner
from lanwarden.model.trainer.fit import Batch, Epoch, Recipe, fit
from lanwarden.model.trainer.networks import Design
from lanwarden.model.trainer.scale import Ramps

WINDOW = 5
BATCH = 94  # 39,137 rows in 415 iterations
LSTM_128 = Design(he_initialisation=True)
PLAIN_ADAM = Recipe(epochs=10, learning_rate=0.001, decay_to=1, weight_decay=0, clip=None)


@dataclass(frozen=True)
class Trained:
    learner: Learner
    history: list[Epoch]
    seconds: float  # of processor time


def cleaned_split(flows: Flows) -> Split:
    """Without repeated and incomplete rows, split at random, in windows of shuffled rows."""
    return split_at_random(flows.complete(flows.distinct()), flows.labels).windowed(WINDOW)


def train_as_written(
    flows: Flows,
    windows: Split,
    ramps: Ramps,
    design: Design = LSTM_128,
    recipe: Recipe = PLAIN_ADAM,
    after_epoch: Callable[[Learner], None] = lambda learner: None,
) -> Trained:
    learner = Learner.untrained(flows, windows.train, ramps, design)
    watching = 0.0

    def progress(epoch: Epoch) -> None:
        nonlocal watching
        paused = time.process_time()
        after_epoch(learner)
        watching += time.process_time() - paused

    def batches(random: np.random.Generator) -> Iterator[Batch]:
        return learner.batches(flows, random.permutation(windows.train), BATCH)

    started = time.process_time()
    history = fit(learner.network, batches, recipe, progress)
    return Trained(learner, history, time.process_time() - started - watching)


def first_paper_model(flows: Flows, windows: Split) -> Learner:
    return train_as_written(flows, windows, selected(flows, windows.train[:, -1])).learner
