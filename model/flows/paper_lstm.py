"""The first paper's experiments: LSTM-128 on 20 selected features."""

from dataclasses import replace
from functools import partial

import numpy as np

from lanwarden.model.flows.dataset import Flows, Split
from lanwarden.model.flows.encoding import min_max, selected
from lanwarden.model.flows.labels import FLOW_CLASSES
from lanwarden.model.flows.learner import Learner
from lanwarden.model.flows.recipe import LSTM_128, Trained, cleaned_split, train_as_written
from lanwarden.model.flows.study import Study, score_table, section
from lanwarden.model.trainer.plots import plot_confusion, plot_lines, plot_thresholds
from lanwarden.model.trainer.report import markdown_table, per_class_table, percent, summary
from lanwarden.model.trainer.scale import Ramps
from lanwarden.model.trainer.thresholds import detection_curve

UNITS = range(32, 153, 8)
THRESHOLD = 0.8688


def reproduce(study: Study) -> str:
    flows, windows = study.flows, cleaned_split(study.flows)
    ramps = selected(flows, windows.train[:, -1])
    trained = _train_and_plot(study, windows, ramps)
    matrix = trained.learner.confusion(flows, windows.test)
    plot_confusion(matrix, FLOW_CLASSES, study.out / "confusion.png")
    figures = summary(matrix)
    averages = [
        (average, *(percent(figures[f"{average}_{measure}"]) for measure in ("precision", "recall", "f1")))
        for average in ("weighted", "macro")
    ]
    return (
        section("Rows after cleaning", _rows_per_class(flows, windows))
        + section("Selected features", _input_names(flows, ramps))
        + section(
            "LSTM-128 as written",
            markdown_table(("Average", "Precision", "Recall", "F1"), averages),
            per_class_table(matrix, FLOW_CLASSES),
            "![Confusion matrix](confusion.png)\n![Learning curves](learning.png)",
        )
        + section("Threshold", _thresholds(study, windows, trained.learner), "![Threshold curve](threshold.png)")
        + section("Selected against all features", *_against_all_features(flows, windows, trained))
    )


def sweep_units(study: Study) -> str:
    flows, windows = study.flows, cleaned_split(study.flows)
    ramps = selected(flows, windows.train[:, -1])

    def measure(units: int) -> list[float]:
        learner = train_as_written(flows, windows, ramps, replace(LSTM_128, units=units)).learner
        return _accuracies(flows, windows, learner)

    results = [study.once(f"units-{units}", partial(measure, units)) for units in UNITS]
    training, validation = zip(*results, strict=True)
    panels = {"Accuracy": {"training": training, "validation": validation}}
    plot_lines("LSTM units", UNITS, panels, study.out / "units.png")
    rows = [(units, *map(percent, result)) for units, result in zip(UNITS, results, strict=True)]
    return section("Units", markdown_table(("Units", "Training", "Validation"), rows), "![Units](units.png)")


def _train_and_plot(study: Study, windows: Split, ramps: Ramps) -> Trained:
    truth, accuracy, loss = study.flows.labels[windows.validation[:, -1]], [], []

    def validate(learner: Learner) -> None:
        probabilities = learner.probabilities(study.flows, windows.validation)
        accuracy.append(np.mean(probabilities.argmax(axis=1) == truth))
        loss.append(-np.log(probabilities[np.arange(len(truth)), truth] + 1e-30).mean())

    trained = train_as_written(study.flows, windows, ramps, after_epoch=validate)
    epochs, training_loss, training_accuracy = zip(*trained.history, strict=True)
    panels = {
        "Accuracy": {"training": training_accuracy, "validation": accuracy},
        "Loss": {"training": training_loss, "validation": loss},
    }
    plot_lines("Epoch", epochs, panels, study.out / "learning.png")
    return trained


def _accuracies(flows: Flows, windows: Split, learner: Learner) -> list[float]:
    return [summary(learner.confusion(flows, part))["accuracy"] for part in (windows.train, windows.validation)]


def _rows_per_class(flows: Flows, windows: Split) -> str:
    parts = [flows.labels, *(flows.labels[part[:, -1]] for part in windows)]
    counts = np.array([np.bincount(labels, minlength=len(FLOW_CLASSES)) for labels in parts]).T
    lines = zip((*FLOW_CLASSES, "all"), (*counts, counts.sum(axis=0)), strict=True)
    rows = [(name, *(f"{count:,}" for count in line)) for name, line in lines]
    return markdown_table(("Class", "Read", "Training", "Validation", "Test"), rows)


def _input_names(flows: Flows, ramps: Ramps) -> str:
    inputs = zip(ramps.column, ramps.shift, ramps.one_hot, strict=True)
    return ", ".join(flows.columns[column] + (f" = {value:g}" if one_hot else "") for column, value, one_hot in inputs)


def _thresholds(study: Study, windows: Split, learner: Learner) -> str:
    validation, test = (
        detection_curve(1 - learner.probabilities(study.flows, part)[:, 0], study.flows.labels[part[:, -1]] > 0)
        for part in (windows.validation, windows.test)
    )
    marks = {"even odds": 0.5, "the paper's 86.88%": THRESHOLD, "1.14% on validation": validation.threshold_for(0.0114)}
    plot_thresholds(test, marks, study.out / "threshold.png")
    rows = [(name, percent(threshold), *map(percent, test.at(threshold))) for name, threshold in marks.items()]
    return markdown_table(("Point", "Threshold", "Detection rate", "False positives"), rows)


def _against_all_features(flows: Flows, windows: Split, trained: Trained) -> tuple[str, str]:
    models = {"selected": trained, "all": train_as_written(flows, windows, min_max(flows, windows.train[:, -1]))}
    rows = []
    for name, model in models.items():
        inputs, accuracies = len(model.learner.network.scaling.shift), _accuracies(flows, windows, model.learner)
        rows.append((name, inputs, f"{model.seconds:.0f} s", *map(percent, accuracies)))
    tested = [(name, model.learner.confusion(flows, windows.test)) for name, model in models.items()]
    header = ("Features", "Inputs", "Training time", "Training accuracy", "Validation accuracy")
    return markdown_table(header, rows), score_table("Features", tested)
