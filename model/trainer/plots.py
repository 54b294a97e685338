"""The report's figures, drawn without a screen."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from lanwarden.model.trainer.arrays import Integers
from lanwarden.model.trainer.thresholds import Curve

Lines = Mapping[str, Sequence[float]]


def plot_thresholds(curve: Curve, marks: Mapping[str, float], path: Path) -> None:
    """Both rates against the threshold, with a line at each named threshold."""
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    panels = (("Detection rate", curve.detection_rate), ("False-positive rate", curve.false_positive_rate))
    shown = (curve.thresholds >= 0.02) & (curve.thresholds <= max([0.98, *marks.values()]))  # the ends are cliffs
    for side, (axes, (title, rates)) in enumerate(zip(figure.subplots(1, 2), panels, strict=True)):
        axes.plot(curve.thresholds[shown], rates[shown])
        for number, (name, threshold) in enumerate(marks.items(), start=1):
            label = f"{name}: {curve.at(threshold)[side]:.2%}"
            axes.axvline(threshold, color=f"C{number}", linestyle="--", label=label)
        axes.set(xlabel="Threshold", title=title)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(alpha=0.3)
        axes.legend()
    figure.savefig(path)


def plot_roc(curves: Mapping[str, Curve], path: Path) -> None:
    """Detection rate against false-positive rate, the latter logarithmic so that good models stay apart."""
    figure = Figure(figsize=(6.4, 4.4), layout="constrained")
    axes = figure.subplots()
    for name, curve in curves.items():
        axes.plot(curve.false_positive_rate, curve.detection_rate, label=f"{name} (area {curve.area():.4f})")
    axes.set(xlabel="False-positive rate", ylabel="Detection rate", xscale="log", xlim=(1e-4, 1))
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(path)


def plot_confusion(matrix: Integers, names: Sequence[str], path: Path) -> None:
    """Counts, shaded by their share of the true class."""
    figure = Figure(figsize=(8.4, 7.6), layout="constrained")
    axes = figure.subplots()
    shares = matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for row, column in np.argwhere(matrix):
        colour = "white" if shares[row, column] > 0.5 else "black"
        axes.text(column, row, str(matrix[row, column]), ha="center", va="center", color=colour, fontsize=8)
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right")
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="Predicted", ylabel="True")
    figure.savefig(path)


def plot_lines(across: str, positions: Sequence[int], panels: Mapping[str, Lines], path: Path) -> None:
    """Side-by-side panels of named lines, such as learning curves."""
    figure = Figure(figsize=(1.5 + 4 * len(panels), 3.6), layout="constrained")
    for axes, (title, lines) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True):
        for name, values in lines.items():
            axes.plot(positions, values, marker=".", label=name)
        axes.set(xlabel=across, title=title)
        axes.grid(alpha=0.3)
        axes.legend()
    figure.savefig(path)
