"""Runs a flow model: with onnxruntime, or with numpy where that is absent, as on OpenWrt."""

import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lanwarden.errors import UserError
from lanwarden.model.trainer import metadata as model_metadata
from lanwarden.model.trainer.arrays import Floats
from lanwarden.model.trainer.scale import Ramps
from lanwarden.model.trainer.window import sliding_windows

KIND = "flows"
SHIPPED = Path(__file__).parent.parent / "shipped" / "flows.onnx"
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
    if path.suffix == ".npz":
        return _with_numpy(path)
    try:
        return _with_onnxruntime(path)
    except ImportError:
        return _with_numpy(path.with_suffix(".npz"))


def _with_onnxruntime(path: Path) -> Classifier:
    import onnxruntime

    _need_file(path)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    try:
        session = onnxruntime.InferenceSession(path, options)
    except Exception:  # onnxruntime's errors share no narrower base
        raise UserError(f"{path} is not an ONNX model; make one with `lanwarden train --flows`.") from None
    metadata = _flow_metadata(session.get_modelmeta().custom_metadata_map.get(model_metadata.KEY), path)
    return Classifier(metadata, lambda windows: session.run(None, {"features": windows})[0])


def _with_numpy(path: Path) -> Classifier:
    _need_file(path)
    try:
        with np.load(path) as file:
            arrays = dict(file)
    except (OSError, ValueError, EOFError, TypeError, zipfile.BadZipFile):
        raise UserError(f"{path} holds no model weights; copy the .npz that `lanwarden train` wrote.") from None
    metadata = _flow_metadata(str(arrays.pop(model_metadata.ARRAY, "")), path)
    if (metadata["architecture"], metadata["window"]) != ("lstm", 1):
        raise UserError(f"Only an LSTM with a window of one runs on numpy; run {path.stem}.onnx with onnxruntime.")
    column = arrays.pop("column")
    weights = {name: values.astype(np.float32) for name, values in arrays.items()}
    ramps = Ramps(column, weights["shift"], weights["scale"], np.zeros(len(column), bool))

    def layer(name: str, rows: Floats) -> Floats:
        # OpenWrt's numpy has no BLAS, and there einsum is faster than matmul.
        return np.einsum("bi,io->bo", rows, weights[f"{name}_weight"]) + weights[f"{name}_bias"]

    def gate(name: str, rows: Floats) -> Floats:
        return (1 + np.tanh(layer(name, rows) / 2)) / 2  # a sigmoid that cannot overflow

    def run(windows: Floats) -> Floats:
        with np.errstate(over="ignore"):  # an absurd value overflows its ramp, which clips it
            rows = layer("projection", ramps.apply(windows[:, 0])).clip(0)
        cell = gate("input_gate", rows) * np.tanh(layer("candidate", rows))
        logits = layer("dense", gate("output_gate", rows) * np.tanh(cell))
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    return Classifier(metadata, run)


def _need_file(path: Path) -> None:
    if not path.is_file():
        raise UserError(
            f"There is no model at {path}; check the path. Without onnxruntime, the model's .npz file is the one read."
        )


def _flow_metadata(text: str | None, path: Path) -> dict[str, Any]:
    metadata = model_metadata.decode(text, path)
    if metadata.get("kind") != KIND:
        raise UserError(f"{path} is a model for packets, not flow tables; make one with `lanwarden train --flows`.")
    return metadata
