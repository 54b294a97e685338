"""Our recipe for flow tables: a piecewise encoding of all columns, a window of one, and care for rare classes."""

from collections.abc import Callable, Iterator

import numpy as np
import torch

from lanwarden.model.flows.classifier import impute
from lanwarden.model.flows.dataset import Flows, Split
from lanwarden.model.flows.encoding import forest_ramps, medians
from lanwarden.model.flows.labels import FLOW_CLASSES
from lanwarden.model.flows.learner import Learner
from lanwarden.model.trainer.arrays import Floats, Integers
from lanwarden.model.trainer.fit import Batch, Epoch, Recipe, fit
from lanwarden.model.trainer.networks import Design
from lanwarden.model.trainer.report import confusion_matrix, summary

RECIPE = Recipe(epochs=24, learning_rate=0.004, decay_to=0.01, weight_decay=0.05)
FEWEST_DRAWS, MOST_DRAWS = 100, 50_000  # of one class in an epoch
WEIGHTED_SHARES = (0.006, 0.06)  # within these shares of the draws, a class weighs one over its share's root
OFFSETS = sorted(np.arange(-3, 3.1, 0.25), key=abs)
FEWEST_TO_TUNE, LEAST_GAIN = 500, 0.001  # validation rows of a class, and macro-F1; less is noise

Progress = Callable[[Epoch], None]


def train_improved(
    flows: Flows, split: Split, architecture: str = "lstm", progress: Progress = lambda epoch: None
) -> tuple[Learner, Floats]:
    """A model of the training rows, and the class offsets that the validation rows chose and that it now includes."""
    learner = fit_rows(flows, split.train, architecture, progress)
    offsets = choose_offsets(learner.probabilities(flows, split.validation[:, None]), flows.labels[split.validation])
    add_offsets(learner, offsets)
    return learner, offsets


def fit_rows(flows: Flows, rows: Integers, architecture: str, progress: Progress) -> Learner:
    members = [rows[flows.labels[rows] == label] for label in range(len(FLOW_CLASSES))]
    draws = np.clip([len(own) for own in members], FEWEST_DRAWS, MOST_DRAWS)
    present = np.array([len(own) > 0 for own in members])
    weights = np.clip(draws / draws[present].sum(), *WEIGHTED_SHARES) ** -0.5
    weights /= np.average(weights, weights=draws * present)
    batch_size = int(np.clip(draws[present].sum() // 16, 32, 256))  # a small table needs its share of updates too

    sample = np.concatenate([own[:MOST_DRAWS] for own in members])
    ramps = forest_ramps(impute(flows.values[sample], medians(flows, rows)), flows.labels[sample])
    learner = Learner.untrained(flows, rows[:, None], ramps, Design(architecture, projection=128))

    def epoch(random: np.random.Generator) -> Iterator[Batch]:
        drawn = [np.resize(random.permutation(members[label]), draws[label]) for label in np.flatnonzero(present)]
        return learner.batches(flows, random.permutation(np.concatenate(drawn))[:, None], batch_size, weights)

    fit(learner.network, epoch, RECIPE, progress)
    return learner


def choose_offsets(probabilities: Floats, labels: Integers) -> Floats:
    """For each class in turn, the shift of its logit that most raises macro-F1. Benign's is the alarm threshold."""
    classes = probabilities.shape[1]
    logits, offsets = np.log(probabilities + 1e-30), np.zeros(classes, np.float32)

    def macro_f1(shifts: Floats) -> float:
        return summary(confusion_matrix(labels, (logits + shifts).argmax(axis=1), classes))["macro_f1"]

    for label in np.flatnonzero(np.bincount(labels) >= FEWEST_TO_TUNE):
        scores = np.array([macro_f1(offsets + np.eye(classes)[label] * offset) for offset in OFFSETS])
        offsets[label] = OFFSETS[np.argmax(scores >= scores.max() - LEAST_GAIN)]  # the smallest that is as good
    return offsets


def add_offsets(learner: Learner, offsets: Floats) -> None:
    learner.network.dense.bias.data += torch.from_numpy(offsets)
