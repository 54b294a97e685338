"""Trained networks as ONNX files, and their weights as arrays for hosts without onnxruntime."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from torch import nn

from lanwarden.model.trainer import metadata as model_metadata
from lanwarden.model.trainer.arrays import Floats
from lanwarden.model.trainer.graph import Graph, array
from lanwarden.model.trainer.networks import KERNEL, CausalConvolution, Network

# Where ONNX finds its gates among PyTorch's. For an LSTM it wants input, output, forget, candidate.
GATE_ORDER = {"LSTM": (0, 3, 1, 2), "GRU": (1, 0, 2), "RNN": (0,)}


def export_step(network: Network, metadata: Mapping[str, Any], path: Path) -> None:
    """One step of an LSTM whose state the caller carries.

    Inputs: features [B, F], hidden [B, H], cell [B, H]. Outputs: probabilities, next_hidden, next_cell.
    `metadata` must name the "features" and "classes".
    """
    graph, units, (layer,) = Graph(), network.design.units, network.layers
    time_axis = graph.constant([0], np.int64)
    rows, hidden, cell = (graph.op("Unsqueeze", name, time_axis) for name in (graph.front(network), "hidden", "cell"))
    weights = _recurrent_inputs(graph, layer, "lstm")
    graph.node("LSTM", [rows, *weights, "", hidden, cell], ["", "last_hidden", "last_cell"], hidden_size=units)
    graph.op("Squeeze", "last_cell", time_axis, output="next_cell")
    graph.back(network, graph.op("Squeeze", "last_hidden", time_axis, output="next_hidden"))
    inputs = {"features": [len(metadata["features"])], "hidden": [units], "cell": [units]}
    outputs = {"probabilities": [len(metadata["classes"])], "next_hidden": [units], "next_cell": [units]}
    graph.save(path, inputs, outputs, metadata)


def export_window(network: Network, window: int, metadata: Mapping[str, Any], path: Path, half: bool = False) -> None:
    """Any architecture, from features [B, window, F] to the probabilities of each window's last step."""
    graph = Graph(half)
    steps = graph.front(network)
    if window == 1 and network.design.architecture == "lstm":
        steps = _first_lstm_step(graph, steps, network.layers[0])
    else:
        for number, layer in enumerate(network.layers):
            add = _convolution if isinstance(layer, CausalConvolution) else _recurrence
            steps = add(graph, steps, layer, f"layer{number}")
    graph.back(network, graph.op("Gather", steps, graph.constant(-1, np.int64), axis=1))
    inputs = {"features": [window, len(metadata["features"])]}
    graph.save(path, inputs, {"probabilities": [len(metadata["classes"])]}, {**metadata, "window": window})


def extract_weights(onnx_path: Path, npz_path: Path) -> None:
    """Copy a model's named arrays, and its metadata as the string array "metadata", into an .npz."""
    model = onnx.load(onnx_path)
    named = [tensor for tensor in model.graph.initializer if not tensor.name.startswith("_")]
    arrays: dict[str, Any] = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in named}
    arrays[model_metadata.ARRAY] = next(item.value for item in model.metadata_props if item.key == model_metadata.KEY)
    with npz_path.open("wb") as file:
        np.savez_compressed(file, **arrays)


def _gates(layer: nn.Module, parameter: str) -> Floats:
    """A recurrent layer's parameter as [gate, unit, ...], in ONNX's order."""
    order = GATE_ORDER[type(layer).__name__]
    return np.stack(np.split(array(layer.get_parameter(f"{parameter}_l0")), len(order)))[list(order)]


def _recurrent_inputs(graph: Graph, layer: nn.Module, name: str) -> list[str]:
    biases = np.concatenate([_gates(layer, "bias_ih"), _gates(layer, "bias_hh")]).reshape(1, -1)
    return [
        graph.matrix(np.vstack(list(_gates(layer, "weight_ih")))[None], f"{name}_input_weight"),
        graph.matrix(np.vstack(list(_gates(layer, "weight_hh")))[None], f"{name}_hidden_weight"),
        graph.constant(biases, name=f"{name}_bias"),
    ]


def _recurrence(graph: Graph, steps: str, layer: nn.Module, name: str) -> str:
    options = {"linear_before_reset": 1} if isinstance(layer, nn.GRU) else {}
    inputs = [graph.op("Transpose", steps, perm=[1, 0, 2]), *_recurrent_inputs(graph, layer, name)]
    graph.node(type(layer).__name__, inputs, [name], hidden_size=layer.hidden_size, **options)
    return graph.op("Transpose", graph.op("Squeeze", name, graph.constant([1], np.int64)), perm=[1, 0, 2])


def _convolution(graph: Graph, steps: str, layer: nn.Module, name: str) -> str:
    weight = graph.matrix(array(layer.get_parameter("weight")), f"{name}_weight")
    bias = graph.constant(array(layer.get_parameter("bias")), name=f"{name}_bias")
    channels = graph.op("Conv", graph.op("Transpose", steps, perm=[0, 2, 1]), weight, bias, pads=[KERNEL - 1, 0])
    return graph.op("Transpose", graph.op("Relu", channels), perm=[0, 2, 1])


def _first_lstm_step(graph: Graph, steps: str, layer: nn.Module) -> str:
    """From a zero state the recurrent weights and the forget gate do nothing, so the file leaves them out."""
    weights, biases = _gates(layer, "weight_ih"), _gates(layer, "bias_ih") + _gates(layer, "bias_hh")

    def gate(index: int, name: str, activation: str) -> str:
        return graph.op(activation, graph.affine(steps, weights[index].T, biases[index], name))

    cell = graph.op("Mul", gate(0, "input_gate", "Sigmoid"), gate(3, "candidate", "Tanh"))
    return graph.op("Mul", gate(1, "output_gate", "Sigmoid"), graph.op("Tanh", cell))
