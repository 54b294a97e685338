"""A small builder of ONNX graphs, and the layers that every export shares."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from lanwarden.model.trainer import metadata as model_metadata
from lanwarden.model.trainer.arrays import Floats
from lanwarden.model.trainer.networks import Network
from lanwarden.model.trainer.scale import LogScaling, Scaling

OPSET, IR_VERSION = 17, 8  # old enough for every onnxruntime that we support
Shapes = Mapping[str, Sequence[int]]  # without the batch axis


class Graph:
    """With `half`, weight matrices are stored as float16; onnxruntime widens them once, on loading."""

    def __init__(self, half: bool = False) -> None:
        self.half = half
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def op(self, kind: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or f"{kind}{len(self.nodes)}"
        self.node(kind, inputs, [output], **attributes)
        return output

    def node(self, kind: str, inputs: Sequence[str], outputs: Sequence[str], **attributes: Any) -> None:
        self.nodes.append(helper.make_node(kind, inputs, outputs, **attributes))

    def constant(self, values: Any, dtype: type = np.float32, name: str = "") -> str:
        name = name or f"_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def matrix(self, values: Floats, name: str = "") -> str:
        if self.half:
            return self.op("Cast", self.constant(values, np.float16, name), to=TensorProto.FLOAT)
        return self.constant(values, name=name)

    def affine(self, rows: str, weight: Floats, bias: Floats, name: str) -> str:
        """`rows @ weight + bias`; onnxruntime fuses the pair."""
        product = self.op("MatMul", rows, self.matrix(weight, f"{name}_weight"))
        return self.op("Add", product, self.constant(bias, name=f"{name}_bias"))

    def linear(self, rows: str, layer: nn.Linear, name: str) -> str:
        return self.affine(rows, array(layer.weight).T, array(layer.bias), name)

    def front(self, network: Network) -> str:
        """From the input `features` through the scaling and the projection."""
        rows = self._scaled("features", network.scaling)
        if network.projection is None:
            return rows
        return self.op("Relu", self.linear(rows, network.projection, "projection"))

    def back(self, network: Network, hidden: str) -> None:
        self.op("Softmax", self.linear(hidden, network.dense, "dense"), output="probabilities")

    def save(self, path: Path, inputs: Shapes, outputs: Shapes, metadata: Mapping[str, Any]) -> None:
        def declared(shapes: Shapes) -> list[onnx.ValueInfoProto]:
            return [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["B", *shapes[name]]) for name in shapes]

        graph = helper.make_graph(self.nodes, "lanwarden", declared(inputs), declared(outputs), self.constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION)
        helper.set_model_props(model, {model_metadata.KEY: model_metadata.encode(metadata)})
        onnx.checker.check_model(model, full_check=True)
        path.write_bytes(model.SerializeToString())

    def _scaled(self, rows: str, scaling: Scaling) -> str:
        one = self.constant(1)
        shift, scale = self.constant(scaling.shift, name="shift"), self.constant(scaling.scale, name="scale")
        if isinstance(scaling, LogScaling):
            logs = self.op("Log", self.op("Add", self.op("Relu", rows), one))
            return self.op("Mul", self.op("Sub", logs, shift), scale)
        zero = self.constant(0)
        columns = self.op("Gather", rows, self.constant(scaling.column, np.int32, "column"), axis=-1)
        offset = self.op("Sub", columns, shift)
        ramps = self.op("Clip", self.op("Mul", offset, scale), zero, one)
        if not scaling.one_hot.any():
            return ramps
        matches = self.op("Cast", self.op("Equal", offset, zero), to=TensorProto.FLOAT)
        return self.op("Where", self.constant(scaling.one_hot, np.bool_, "one_hot"), matches, ramps)


def array(tensor: Tensor) -> Floats:
    return tensor.detach().numpy()
