"""Runs a flow model: with onnxruntime, or with numpy where that is absent, as on OpenWrt."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lanwarden.errors import UserError
from lanwarden.model.trainer.arrays import Floats
from lanwarden.model.trainer.runtime import SHIPPED_FOLDER, affine, open_model, sigmoid, softmax, tanh
from lanwarden.model.trainer.scale import Ramps
from lanwarden.model.trainer.window import sliding_windows

KIND = "flows"
SHIPPED = SHIPPED_FOLDER / "flows.onnx"
BATCH = 256  # keeps the encoded rows in the processor's cache

Run = Callable[[Floats], Floats]  # windows [B, window, features] to probabilities [B, classes]


@dataclass(frozen=True)
class Classifier:
    metadata: dict[str, Any]
    run: Run

    def probabilities(self, chunks: Iterable[Floats]) -> Iterator[Floats]:
        """For each chunk of rows, each row's probabilities. A window reaches back into earlier chunks."""
        width, fill = self.metadata["window"], np.array(self.metadata["fill"], np.float32)
        earlier: Floats = np.empty((0, len(fill)), np.float32)
        for chunk in chunks:
            rows = np.concatenate([earlier, impute(chunk, fill)])
            windows = sliding_windows(np.arange(len(rows)), width)[len(earlier) :]
            yield np.concatenate([self.run(rows[windows[at : at + BATCH]]) for at in range(0, len(windows), BATCH)])
            earlier = rows[-width:]


def impute(rows: Floats, fill: Floats) -> Floats:
    return np.where(np.isnan(rows), fill, rows)


def load_classifier(path: Path = SHIPPED) -> Classifier:
    path, metadata, run, arrays = open_model(path)
    if metadata.get("kind") != KIND:
        raise UserError(f"{path} is a model for packets, not flow tables; make one with `lanwarden train --flows`.")
    if run:
        return Classifier(metadata, lambda windows: run({"features": windows})[0])
    if (metadata["architecture"], metadata["window"]) != ("lstm", 1):
        raise UserError(f"Only an LSTM with a window of one runs on numpy; run {path.stem}.onnx with onnxruntime.")
    return Classifier(metadata, _numpy_run(arrays))


def _numpy_run(arrays: dict[str, Any]) -> Run:
    """The ONNX graph again."""
    weights = {name: values.astype(np.float32) for name, values in arrays.items()}
    ramps = Ramps(arrays["column"], weights["shift"], weights["scale"], np.zeros(len(weights["shift"]), bool))

    def run(windows: Floats) -> Floats:
        with np.errstate(over="ignore"):  # an absurd value overflows its ramp, which clips it
            rows = affine(ramps.apply(windows[:, 0]), weights, "projection").clip(0)
        cell = sigmoid(affine(rows, weights, "input_gate")) * tanh(affine(rows, weights, "candidate"))
        return softmax(affine(sigmoid(affine(rows, weights, "output_gate")) * tanh(cell), weights, "dense"))

    return run
