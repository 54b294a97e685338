"""Confusion matrices, the figures that follow from them, and Markdown tables."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from lanwarden.model.trainer.arrays import Integers


class ClassScore(NamedTuple):
    name: str
    rows: int
    true_positives: int
    false_positives: int
    false_negatives: int
    precision: float
    recall: float
    f1: float
    specificity: float


def confusion_matrix(truth: Integers, predicted: Integers, classes: int) -> Integers:
    """Counts with a row for each true class and a column for each predicted one."""
    return np.bincount(truth.astype(np.int64) * classes + predicted, minlength=classes**2).reshape(classes, classes)


def per_class(matrix: Integers, names: Sequence[str]) -> list[ClassScore]:
    """Each class against the rest, for the classes that have rows."""
    scores = []
    for index, name in enumerate(names):
        rows, right = int(matrix[index].sum()), int(matrix[index, index])
        wrong, others = int(matrix[:, index].sum()) - right, int(matrix.sum()) - rows
        if rows:
            precision, f1 = right / max(right + wrong, 1), 2 * right / (rows + right + wrong)
            specificity = 1 - wrong / max(others, 1)
            scores.append(ClassScore(name, rows, right, wrong, rows - right, precision, right / rows, f1, specificity))
    return scores


def summary(matrix: Integers) -> dict[str, float]:
    """Overall figures. Class 0 is benign, and an attack given any attack's name counts as detected."""
    scores = per_class(matrix, [""] * len(matrix))
    figures = {
        "accuracy": np.trace(matrix) / matrix.sum(),
        "detection_rate": matrix[1:, 1:].sum() / max(matrix[1:].sum(), 1),
        "false_positive_rate": matrix[0, 1:].sum() / max(matrix[0].sum(), 1),
    }
    for measure in ("precision", "recall", "f1", "specificity"):
        values = [getattr(score, measure) for score in scores]
        figures[f"macro_{measure}"] = np.mean(values)
        figures[f"weighted_{measure}"] = np.average(values, weights=[score.rows for score in scores])
    return {name: float(value) for name, value in figures.items()}


def percent(share: float) -> str:
    return f"{share:.2%}"


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines: list[Sequence[object]] = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def per_class_table(matrix: Integers, names: Sequence[str]) -> str:
    rows = [
        (*score[:5], *map(percent, (score.precision, score.recall, score.f1))) for score in per_class(matrix, names)
    ]
    return markdown_table(("Class", "Rows", "TP", "FP", "FN", "Precision", "Recall", "F1"), rows)
