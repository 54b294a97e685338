"""Opens a model file for running: on onnxruntime, or as arrays for numpy where there is none, as on OpenWrt."""

from collections.abc import Callable, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lanwarden.errors import UserError
from lanwarden.model.trainer import metadata as model_metadata
from lanwarden.model.trainer.arrays import Floats

SHIPPED_FOLDER = Path(__file__).parents[1] / "shipped"
LARGEST_EXPONENT = 30  # well short of overflow, and of the slow, tiny numbers at the other end


class ModelFile(NamedTuple):
    path: Path
    metadata: dict[str, Any]
    run: Callable[[Mapping[str, Floats]], list[Floats]] | None  # onnxruntime: from named inputs to all outputs
    arrays: dict[str, Any]  # for numpy


def open_model(path: Path) -> ModelFile:
    """`path` names the ONNX file. Without onnxruntime the .npz beside it is read, as is one that `path` names."""
    path = path if find_spec("onnxruntime") else path.with_suffix(".npz")
    if not path.is_file():
        raise UserError(f"There is no model file {path}; correct the path, or leave it out to use the shipped model.")
    return _open_npz(path) if path.suffix == ".npz" else _open_onnx(path)


def _open_onnx(path: Path) -> ModelFile:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False  # both keep memory for every batch size seen
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.log_severity_level = 4
    try:
        session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise UserError(f"{path} is not an ONNX model; make one with `lanwarden train`.") from error
    described = model_metadata.decode(session.get_modelmeta().custom_metadata_map.get(model_metadata.KEY), path)
    outputs = [output.name for output in session.get_outputs()]
    return ModelFile(path, described, lambda inputs: session.run(outputs, inputs), {})


def _open_npz(path: Path) -> ModelFile:
    from zipfile import BadZipFile  # slow to import, and needed only here

    try:
        with np.load(path) as file:
            arrays = {name: np.array(array, order="C") for name, array in file.items()}
    except (OSError, ValueError, EOFError, TypeError, BadZipFile) as error:
        raise UserError(f"{path} holds no model weights; copy the .npz that `lanwarden train` wrote.") from error
    return ModelFile(path, model_metadata.decode(str(arrays.pop(model_metadata.ARRAY, "")), path), None, arrays)


def affine(rows: Floats, arrays: Mapping[str, Floats], layer: str) -> Floats:
    """Without BLAS, einsum along the rows of a C-ordered matrix is 15 times as fast as `@`."""
    return np.einsum("bi,io->bo", rows, arrays[f"{layer}_weight"]) + arrays[f"{layer}_bias"]


def sigmoid(values: Floats) -> Floats:
    return 1 / (1 + np.exp(np.minimum(-values, LARGEST_EXPONENT)))


def tanh(values: Floats) -> Floats:
    """Faster than numpy's own where that is not vectorised."""
    return 2 * sigmoid(2 * values) - 1


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
