"""What `lanwarden train --flows` does."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from lanwarden.errors import UserError
from lanwarden.model.flows.dataset import load_flows, split_at_random
from lanwarden.model.flows.improved import RECIPE, add_offsets, fit_rows, train_improved
from lanwarden.model.flows.labels import FLOW_CLASSES
from lanwarden.model.trainer.export import extract_weights
from lanwarden.model.trainer.fit import Epoch
from lanwarden.model.trainer.report import per_class_table, percent, summary


def train_flow_model(
    tables: Sequence[Path], out: Path, architecture: str = "lstm", say: Callable[[str], None] = lambda line: None
) -> str:
    """Measure our recipe on held-back rows, fit it again on all rows, and save it. Returns the measurements as text.

    Writes `out` (ONNX) and, beside it, the same weights as .npz.
    """
    if (
        out.is_dir()
        or out.suffix == ".npz"
        or not os.access(out.parent, os.W_OK)
        or out.resolve() in map(Path.resolve, tables)
    ):
        raise UserError(f"Cannot write the model to {out}; name an .onnx file in a folder that you can write to.")
    flows = load_flows(tables)
    rows = flows.distinct()
    split = split_at_random(rows, flows.labels)
    if len(np.unique(flows.labels[split.test])) < 2:
        raise UserError("Too few flows to train on; give at least two classes with four different rows each.")
    say(f"{len(flows.labels):,} flows, {len(rows):,} distinct, {len(flows.columns)} columns")

    def progress(stage: str) -> Callable[[Epoch], None]:
        return lambda epoch: say(f"{stage}: epoch {epoch.number} of {RECIPE.epochs}, loss {epoch.loss:.4f}")

    trial, offsets = train_improved(flows, split, architecture, progress("Trial on 70% of the rows"))
    matrix = trial.confusion(flows, split.test[:, None])
    figures = summary(matrix)
    final = fit_rows(flows, np.concatenate(split), architecture, progress("Final fit on all rows"))
    add_offsets(final, offsets)
    final.export(out, {"test_rows": len(split.test), **figures}, half=True)
    extract_weights(out, out.with_suffix(".npz"))
    return (
        f"{per_class_table(matrix, FLOW_CLASSES)}\n"
        f"On {len(split.test):,} held-back rows, before the final fit: accuracy {percent(figures['accuracy'])}, "
        f"detection rate {percent(figures['detection_rate'])}, "
        f"false positives {percent(figures['false_positive_rate'])}, macro-F1 {figures['macro_f1']:.3f}."
    )
