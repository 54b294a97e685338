"""Runs one step of the LSTM: on onnxruntime, or with numpy where there is none."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lanwarden.classes import CLASSES
from lanwarden.detect import features
from lanwarden.detect.arrays import Array
from lanwarden.errors import UserError
from lanwarden.model.trainer.runtime import SHIPPED_FOLDER, affine, open_model, sigmoid, softmax, tanh

SHIPPED = SHIPPED_FOLDER / "live.onnx"
UNITS = 128

# From features, hidden state and cell state to probabilities and the next two states.
Step = Callable[[Array, Array, Array], Sequence[Array]]


class Model(NamedTuple):
    engine: str
    metadata: dict[str, Any]
    step: Step


def load_model(path: Path | None = None) -> Model:
    path, described, run, arrays = open_model(path or SHIPPED)
    if described.get("kind") == "flows":
        raise UserError(f"{path} reads flow tables, not packets; use it with `lanwarden classify --model`.")
    if (described.get("features"), described.get("revision")) != (features.NAMES, features.REVISION):
        raise UserError(f"{path} was trained on other features than this sensor computes; run `lanwarden train` again.")
    if described.get("classes") != list(CLASSES):
        raise UserError(f"{path} names other classes than this sensor knows; run `lanwarden train` again.")
    if run is None:
        return Model("numpy", described, _numpy_step(arrays))

    def step(vectors: Array, hidden: Array, cell: Array) -> Sequence[Array]:
        return run({"features": vectors, "hidden": hidden, "cell": cell})

    return Model("onnxruntime", described, step)


def _numpy_step(arrays: Mapping[str, Array]) -> Step:
    """The ONNX graph again."""
    weight = np.hstack((arrays["lstm_input_weight"][0], arrays["lstm_hidden_weight"][0])).T.copy()
    lstm = {"gates_weight": weight, "gates_bias": arrays["lstm_bias"].reshape(2, -1).sum(axis=0)}

    def step(vectors: Array, hidden: Array, cell: Array) -> Sequence[Array]:
        inputs = (np.log1p(np.maximum(vectors, 0)) - arrays["shift"]) * arrays["scale"]
        inputs = np.maximum(affine(inputs, arrays, "projection"), 0)
        gates = affine(np.concatenate((inputs, hidden), axis=1), lstm, "gates")
        admit, emit, keep = np.split(sigmoid(gates[:, : 3 * UNITS]), 3, axis=1)
        cell = keep * cell + admit * tanh(gates[:, 3 * UNITS :])
        hidden = emit * tanh(cell)
        return softmax(affine(hidden, arrays, "dense")), hidden, cell

    return step
