"""Runs one step of the LSTM: on onnxruntime, or with numpy where there is none."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

import lanwarden.model
from lanwarden.classes import CLASSES
from lanwarden.detect import features
from lanwarden.detect.arrays import Array
from lanwarden.errors import UserError
from lanwarden.model.trainer import metadata

SHIPPED = Path(lanwarden.model.__file__).parent / "shipped" / "live.onnx"
UNITS = 128
LARGEST_EXPONENT = 30  # well short of overflow, and of the slow, tiny numbers at the other end

# From features, hidden state and cell state to probabilities and the next two states.
Step = Callable[[Array, Array, Array], tuple[Array, Array, Array]]


@dataclass(frozen=True)
class Model:
    engine: str
    metadata: dict[str, Any]
    step: Step


def load_model(path: Path | None = None) -> Model:
    """`path` names the ONNX file. The numpy engine reads the .npz beside it, or the one that `path` names."""
    path = path or SHIPPED
    use_numpy = path.suffix == ".npz" or find_spec("onnxruntime") is None
    path = path.with_suffix(".npz") if use_numpy else path
    if not path.is_file():
        raise UserError(f"There is no model file {path}; correct the path, or leave it out to use the shipped model.")
    model = _load_numpy(path) if use_numpy else _load_onnx(path)
    described = model.metadata
    if described.get("kind") == "flows":
        raise UserError(f"{path} reads flow tables, not packets; use it with `lanwarden classify --model`.")
    if (described.get("features"), described.get("revision")) != (features.NAMES, features.REVISION):
        raise UserError(f"{path} was trained on other features than this sensor computes; run `lanwarden train` again.")
    if described.get("classes") != list(CLASSES):
        raise UserError(f"{path} names other classes than this sensor knows; run `lanwarden train` again.")
    return model


def _load_onnx(path: Path) -> Model:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False  # both keep memory for every batch size seen
    options.log_severity_level = 4
    try:
        session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise UserError(f"{path} is not an ONNX model; make one with `lanwarden train`.") from error
    outputs = ["probabilities", "next_hidden", "next_cell"]

    def step(vectors: Array, hidden: Array, cell: Array) -> tuple[Array, Array, Array]:
        return session.run(outputs, {"features": vectors, "hidden": hidden, "cell": cell})

    return Model(
        "onnxruntime", metadata.decode(session.get_modelmeta().custom_metadata_map.get(metadata.KEY), path), step
    )


def _load_numpy(path: Path) -> Model:
    try:
        with np.load(path) as file:
            weights = {name: np.array(array, order="C") for name, array in file.items()}
        described = metadata.decode(str(weights[metadata.ARRAY]), path)
    except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
        raise UserError(f"{path} does not hold a model's weights; make them with `lanwarden train`.") from error
    return Model("numpy", described, _NumpyStep(weights))


class _NumpyStep:
    """The ONNX graph again, shaped for a numpy with neither BLAS nor vectorised tanh."""

    def __init__(self, weights: Mapping[str, Array]) -> None:
        self._weights = weights
        gate_weights = np.hstack((weights["lstm_input_weight"][0], weights["lstm_hidden_weight"][0]))
        self._gate_weights = np.ascontiguousarray(gate_weights.T)
        self._gate_bias = weights["lstm_bias"].reshape(2, -1).sum(axis=0)

    def __call__(self, vectors: Array, hidden: Array, cell: Array) -> tuple[Array, Array, Array]:
        weights = self._weights
        inputs = (np.log1p(np.maximum(vectors, 0)) - weights["shift"]) * weights["scale"]
        inputs = np.maximum(_product(inputs, weights["projection_weight"]) + weights["projection_bias"], 0)
        gates = _product(np.concatenate((inputs, hidden), axis=1), self._gate_weights) + self._gate_bias
        admit, emit, keep = np.split(_sigmoid(gates[:, : 3 * UNITS]), 3, axis=1)
        cell = keep * cell + admit * _tanh(gates[:, 3 * UNITS :])
        hidden = emit * _tanh(cell)
        logits = _product(hidden, weights["dense_weight"]) + weights["dense_bias"]
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True), hidden, cell


def _product(rows: Array, matrix: Array) -> Array:
    """Without BLAS, einsum along the rows of a C-ordered matrix is 15 times as fast as `@`."""
    return np.einsum("bi,io->bo", rows, matrix)


def _sigmoid(values: Array) -> Array:
    return 1 / (1 + np.exp(np.minimum(-values, LARGEST_EXPONENT)))


def _tanh(values: Array) -> Array:
    return 2 * _sigmoid(2 * values) - 1
