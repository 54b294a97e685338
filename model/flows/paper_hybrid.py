"""The second paper's experiments: a grid search for the LSTM-GRU hybrid, and five architectures side by side."""

import time
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

from lanwarden.model.flows.classifier import load_classifier
from lanwarden.model.flows.dataset import Flows, Split, split_at_random
from lanwarden.model.flows.encoding import min_max
from lanwarden.model.flows.learner import Learner
from lanwarden.model.flows.recipe import PLAIN_ADAM, WINDOW, train_as_written
from lanwarden.model.flows.study import Study, section
from lanwarden.model.trainer.networks import LAYERS, Design
from lanwarden.model.trainer.plots import plot_roc
from lanwarden.model.trainer.report import markdown_table, percent, summary
from lanwarden.model.trainer.scale import Ramps
from lanwarden.model.trainer.thresholds import detection_curve

GRID_ROWS, GRID_VALIDATION_ROWS, GRID_EPOCHS = 10_000, 5_000, 4
TIMED_ROWS = 50_000


class Setting(NamedTuple):
    learning_rate: float
    units: int
    dropout: float
    optimiser: str

    def train(self, flows: Flows, windows: Split, ramps: Ramps, architecture: str, epochs: int) -> Learner:
        recipe = replace(PLAIN_ADAM, epochs=epochs, learning_rate=self.learning_rate, optimiser=self.optimiser)
        return train_as_written(
            flows, windows, ramps, Design(architecture, self.units, dropout=self.dropout), recipe
        ).learner


GRID = [
    Setting(*values)
    for values in product((0.001, 0.01, 0.1), (16, 32, 64), (0.2, 0.3, 0.5), ("adam", "sgd", "rmsprop"))
]


def compare_architectures(study: Study) -> str:
    flows = study.flows
    windows = split_at_random(flows.distinct(), flows.labels).windowed(WINDOW)  # incomplete rows stay, and are imputed
    ramps = min_max(flows, windows.train[:, -1])
    ranking = _search(study, windows, ramps)
    best = ranking[0][1]
    scores, costs, curves = [], [], {}
    for architecture in LAYERS:
        learner = best.train(flows, windows, ramps, architecture, PLAIN_ADAM.epochs)
        figures = summary(learner.confusion(flows, windows.test))
        keys = ("accuracy", "weighted_precision", "weighted_recall", "weighted_f1", "weighted_specificity")
        scores.append((architecture, *(percent(figures[key]) for key in keys), f"{figures['macro_f1']:.3f}"))
        attack_scores = 1 - learner.probabilities(flows, windows.test)[:, 0]
        curves[architecture] = detection_curve(attack_scores, flows.labels[windows.test[:, -1]] > 0)
        path = study.out / f"{architecture}.onnx"
        learner.export(path, figures)
        costs.append((architecture, *_cost(flows, learner, path)))
    plot_roc(curves, study.out / "roc.png")
    grid = [(*setting, percent(accuracy)) for accuracy, setting in ranking]
    return section(
        "Five architectures",
        markdown_table(("Model", "Accuracy", "Precision", "Recall", "F1", "Specificity", "Macro-F1"), scores),
        markdown_table(("Model", "Parameters", "ONNX file", "Time per row"), costs),
        "![ROC curves](roc.png)",
    ) + section("Grid", markdown_table(("Learning rate", "Units", "Dropout", "Optimiser", "Validation accuracy"), grid))


def _search(study: Study, windows: Split, ramps: Ramps) -> list[tuple[float, Setting]]:
    """Every setting's validation accuracy, best first. The rows are shuffled, so their start is a fair sample."""
    sample = windows._replace(train=windows.train[:GRID_ROWS], validation=windows.validation[:GRID_VALIDATION_ROWS])

    def accuracy(setting: Setting) -> float:
        learner = setting.train(study.flows, sample, ramps, "hybrid", GRID_EPOCHS)
        return summary(learner.confusion(study.flows, sample.validation))["accuracy"]

    results = [(study.once("-".join(map(str, ("grid", *point))), partial(accuracy, point)), point) for point in GRID]
    return sorted(results, key=lambda result: -result[0])


def _cost(flows: Flows, learner: Learner, path: Path) -> tuple[str, str, str]:
    classifier = load_classifier(path)
    rows = Flows(flows.columns, flows.values[:TIMED_ROWS], flows.labels).only(learner.columns).values
    started = time.thread_time()
    next(classifier.probabilities([rows]))
    microseconds = (time.thread_time() - started) / len(rows) * 1e6
    parameters = sum(parameter.numel() for parameter in learner.network.parameters())
    return f"{parameters:,}", f"{path.stat().st_size / 1000:.0f} kB", f"{microseconds:.1f} µs"
